// The command line prints the same sentences, so they live with the permissions themselves.

import en from "../../../../crates/contract/words/permissions.en.json";
import zhCN from "../../../../crates/contract/words/permissions.zh-CN.json";
import type { Limitation } from "../api/generated/Limitation";
import type { Permission } from "../api/generated/Permission";
import { fill } from "../text";
import { language, t } from "./index.svelte";

const words = () => (language() === "zh-CN" ? zhCN : en);

export const groupTitle = (group: Permission["group"]) => words().groups[group];
export const permissionSentence = ({ kind, facts }: Permission) => fill(words().kinds[kind], facts);
export const limitationSentence = ({ kind, facts }: Limitation) => fill(words().limitations[kind], facts);

/** The keys that hold all of their sentence's facts. The first that matches counts. */
const KEY_SHAPES: [RegExp, Permission["kind"]][] = [
  [/^network:host:\*\.(?<host>.+)/, "network-subdomains"],
  [/^network:host:(?<host>.+)/, "network-host"],
  [/^network:call:(?<host>.+)/, "call-host"],
  [/^network:private:(?<host>.+)/, "private-host"],
  [/^network:any$/, "call-any-host"],
  [/^images:any$/, "images-any-host"],
  [/^images:(?<host>.+)/, "images-host"],
  [/^node:net:any$/, "node-any-host"],
  [/^node:net:(?<host>.+):(?<port>\d+)$/, "node-host"],
  [/^node:path:read:(?<path>.+)/, "node-read-path"],
  [/^node:path:write:(?<path>.+)/, "node-write-path"],
  [/^node:full-access$/, "node-full-access"],
  [/^code$/, "code"],
];

/** For the log, which also names permissions that the plugin does not list. Failing all else, the key. */
export function sentenceForKey(key: string, listed: () => Permission[]): string {
  // A tool's own sentence is its description, which can run to pages.
  if (key.startsWith("tool:")) return t().events.offerTool(key.slice("tool:".length));
  for (const [shape, kind] of KEY_SHAPES) {
    const match = shape.exec(key);
    if (match) return fill(words().kinds[kind], match.groups ?? {});
  }
  const permission = listed().find((permission) => permission.key === key);
  return permission ? permissionSentence(permission) : key;
}
