import type { AuditEvent } from "./api/generated/AuditEvent";
import type { Messages } from "./i18n/en";
import { printable } from "./text";

export const KEPT_EVENTS = 500;

export type Category = "calls" | "network" | "blocked" | "changes";

export interface Line {
  category: Category;
  sentence: string;
  details: string[];
  trouble: boolean;
}

/** Empty when the event has no such field. */
export function field(entry: AuditEvent, name: string): string {
  return printable(entry[name] ?? "");
}

export function describe(entry: AuditEvent, words: Messages["events"]): Line {
  const get = (name: string) => field(entry, name);
  const line = (category: Category, sentence: string, details: string[] = [], trouble = false) => ({
    category,
    sentence,
    details: details.filter(Boolean),
    trouble,
  });
  switch (entry.event) {
    case "install":
    case "update":
      return line("changes", words[entry.event](get("version")));
    case "uninstall":
    case "enable":
    case "disable":
      return line("changes", words[entry.event]);
    case "grant":
    case "revoke":
      return line("changes", words[entry.event], [get("permission")]);
    case "secret-set":
    case "secret-removed":
      return line("changes", words[entry.event](get("secret")));
    case "crash":
      return line("changes", words.crash, [get("reason")], true);
    case "call": {
      const failed = get("outcome") !== "ok";
      const details = [failed ? words.failed(get("outcome")) : "", get("ms") && words.took(get("ms"))];
      return line("calls", words.call(get("agent"), get("tool")), details, failed);
    }
    case "fetch": {
      const details = [get("method"), get("secrets") && words.withSecrets(get("secrets"))];
      return line("network", words.fetch(get("host")), details);
    }
    case "refused": {
      const why = words.reasons[get("reason")] ?? get("reason");
      return line("blocked", words.refused(why), [get("permission") || get("host"), get("tool")], true);
    }
    default: {
      const rest = Object.keys(entry).filter((name) => !["time", "event", "plugin"].includes(name));
      const details = rest.map((name) => `${name}: ${get(name)}`);
      return line("changes", get("event"), details);
    }
  }
}

/** The blocks that a grant would lift: those whose permission has not been granted since. Oldest first. */
export function liftableBlocks(entries: AuditEvent[]): Set<AuditEvent> {
  const granted = new Map<string, boolean>();
  const blocks = new Set<AuditEvent>();
  for (const entry of entries.toReversed()) {
    const permission = field(entry, "permission");
    if (!permission) continue;
    const key = `${entry.plugin} ${permission}`;
    if (entry.event === "refused") {
      if (!granted.get(key)) blocks.add(entry);
    } else if (!granted.has(key) && (entry.event === "grant" || entry.event === "revoke")) {
      granted.set(key, entry.event === "grant");
    }
  }
  return blocks;
}

/** Events that arrived while the log was being read may be in it already. */
export function notIn(log: AuditEvent[], arrived: AuditEvent[]): AuditEvent[] {
  const logged = new Set(log.map((entry) => JSON.stringify(entry)));
  return arrived.filter((entry) => !logged.has(JSON.stringify(entry)));
}
