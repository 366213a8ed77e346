// When each permission was last used, as far as the audit log can tell.

import type { AuditEvent } from "./api/generated/AuditEvent";
import type { Permission } from "./api/generated/Permission";

/** The keys whose use the log records with no `uses` field. */
const ALWAYS_LOGGED = /^(tool|network|connections|images):/;

/** A call that ends with one of these never reached the plugin. */
const NOT_DELIVERED = [
  "PERMISSION_DENIED",
  "GHOST_ASLEEP",
  "GHOST_NOT_FOUND",
  "TOOL_NOT_FOUND",
  "SETUP_REQUIRED",
  "SETUP_CANCELLED",
  "ATTACHMENT_INVALID",
  "DIR_INVALID",
];

export const isAlwaysLogged = ({ key }: Permission) => ALWAYS_LOGGED.test(key);

/** The narrowest of the plugin's permissions that lets it reach a host. */
function keyForHost(host: string, keys: Set<string>, undeclared: string[]): string | undefined {
  const labels = host.split(".");
  const patterns = labels.map((_, index) => (index === 0 ? host : `*.${labels.slice(index).join(".")}`));
  return [...patterns.map((pattern) => `network:host:${pattern}`), ...undeclared].find((key) =>
    keys.has(key),
  );
}

function keysUsed(entry: AuditEvent, keys: Set<string>): (string | undefined)[] {
  const { event, host = "", secrets = "", tool, outcome = "" } = entry;
  if (event === "call") return NOT_DELIVERED.includes(outcome) ? [] : [`tool:${tool}`, "code"];
  if (event === "image") return [keyForHost(host, keys, [`images:${host}`, "images:any"])];
  if (event === "connect")
    return [keyForHost(host, keys, [`node:net:${host}:${entry.port}`, "node:net:any"])];
  if (event !== "fetch") return [];
  const sent = secrets.split(",");
  const connections = sent.map((name) => `connections:${name}`);
  return [
    keyForHost(host, keys, [...connections, `network:call:${host}`, "network:any"]),
    `network:private:${host}`,
    ...connections,
    ...sent.map((name) => `network:secret:${name}`),
  ];
}

/** Times by permission key. `entries` are one plugin's, oldest first. */
export function lastUses(entries: AuditEvent[], permissions: Pick<Permission, "key">[]): Map<string, number> {
  const keys = new Set(permissions.map(({ key }) => key));
  const times = new Map<string, number>();
  for (const entry of entries) {
    for (const key of [entry.uses, ...keysUsed(entry, keys)]) {
      if (key && keys.has(key)) times.set(key, entry.time);
    }
  }
  return times;
}
