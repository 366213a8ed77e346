import { describeAccessEvent } from "./access";
import type { AuditEvent } from "./api/generated/AuditEvent";
import type { Messages } from "./i18n/messages";
import { describeModelCall } from "./models";
import { printable } from "./text";

export type Category = "calls" | "network" | "blocked" | "changes";

export interface Line {
  sentence: string;
  details: string[];
  trouble: boolean;
}

/** Empty when the event has no such field. */
export function field(entry: AuditEvent, name: string): string {
  return printable(entry[name] ?? "");
}

const CATEGORIES: Partial<Record<string, Category>> = {
  call: "calls",
  "hand-over": "calls",
  fetch: "network",
  image: "network",
  model: "network",
  connect: "network",
  use: "calls",
  lend: "calls",
  "task-turn": "calls",
  "schedule-run": "calls",
  hook: "calls",
  "card-action": "calls",
  write: "calls",
  "node-secret": "calls",
  refused: "blocked",
};

export const categoryOf = ({ event }: AuditEvent) => CATEGORIES[event] ?? "changes";

/** `explain` turns a permission's key into its sentence. */
export function describe(entry: AuditEvent, messages: Messages, explain: (key: string) => string): Line {
  const words = messages.events;
  const get = (name: string) => field(entry, name);
  const optional = (name: string, say: (value: string) => string) => get(name) && say(get(name));
  const line = (sentence: string, details: string[] = [], trouble = false) => ({
    sentence,
    details: details.filter(Boolean),
    trouble,
  });
  switch (entry.event) {
    case "install":
    case "update":
    case "rollback":
    case "repair":
    case "recover":
    case "import":
      return line(words[entry.event](get("version")));
    case "uninstall":
    case "enable":
    case "disable":
      return line(words[entry.event]);
    case "grant":
    case "revoke":
      return line(words[entry.event], [optional("permission", explain)]);
    case "secret-set":
    case "secret-removed":
    case "signed-in":
    case "signed-out":
    case "connection-added":
    case "connection-removed":
      return line(words[entry.event](get("secret")), [get("host")]);
    case "secrets-left-in-keychain":
      return line(words[entry.event], [get("cause")], true);
    case "agent-added":
    case "agent-mode":
    case "agent-removed": {
      const modes: Partial<Record<string, string>> = messages.agents.modes;
      const mode = entry.event !== "agent-removed" && modes[get("mode")];
      return line(words[entry.event](get("agent")), mode ? [mode] : []);
    }
    case "agent-role":
    case "agent-shown":
    case "agent-hidden":
    case "off-in-folder":
    case "on-in-folder":
      return line(describeAccessEvent(entry.event, get, messages));
    case "task-created":
    case "task-turn":
    case "task-agent-added":
    case "task-agent-removed":
    case "schedule-run":
    case "schedule-skipped": {
      const sentence = messages.taskEvents[entry.event](get("agent") || get("schedule"));
      return line(sentence, [get("cause")], entry.event === "schedule-skipped");
    }
    case "key-trusted":
    case "key-distrusted":
      return line(words[entry.event], [get("key")]);
    case "skills-linked":
    case "skills-unlinked":
      return line(words[entry.event](get("path")));
    case "listener-on":
      return line(messages.listener.turnedOn(get("port")));
    case "listener-off":
      return line(messages.listener.turnedOff);
    case "market-added":
    case "market-removed":
    case "market-managed":
    case "market-unmanaged":
    case "withdrawn":
      return line(messages.markets.events[entry.event](get("market")), [get("source")]);
    case "update-held":
    case "update-failed":
      return line(messages.markets.events[entry.event](get("version")), [get("cause")], "cause" in entry);
    case "profile-switch":
      return line(words[entry.event](get("to")));
    case "suppressed":
      return line(words.suppressed(get("count")), [
        messages.activity.categories[CATEGORIES[get("of")] ?? "changes"],
      ]);
    case "crash":
      return line(words.crash, [words.crashes[get("reason")] ?? get("reason")], true);
    case "call": {
      const via = get("via");
      const caller = via === "window" || via === "terminal" ? words.callers[via] : get("agent");
      const failed = get("outcome") !== "ok";
      const why = failed ? (words.outcomes[get("outcome")] ?? words.failed(get("outcome"))) : "";
      const sentence = words.call(
        caller || (via === "route" ? messages.access.publicCaller : words.callers.unnamed),
        get("tool"),
      );
      return line(sentence, [why, optional("ms", words.took)], failed);
    }
    case "hand-over":
      return line(
        optional("attachments", words.attachments) ||
          optional("save_dir", words.saveDir) ||
          words.dir(get("dir")),
      );
    case "fetch": {
      const details = [
        get("method"),
        optional("status", words.status),
        optional("secrets", words.withSecrets),
      ];
      return line(words.fetch(get("host")), details);
    }
    case "model":
      return describeModelCall(get, messages);
    case "model-set":
      return line(messages.models.events.set(get("model")), [get("origin")]);
    case "model-removed":
      return line(messages.models.events.removed(get("model")));
    case "image":
      return line(words.image(get("host")));
    case "connect":
      return line(words.connect(get("host"), get("port")));
    case "use":
    case "lend":
      return line(words[entry.event], [optional("uses", explain)]);
    case "card-action":
      return line(messages.cards.pressed(get("action")));
    case "hook": {
      const trouble = !["blocked", "rewritten", "rendered"].includes(get("outcome"));
      return line(messages.cards.hookOutcomes[get("outcome")] ?? get("outcome"), [], trouble);
    }
    case "write":
      return line(words.write(get("path")));
    case "node-secret":
      return line(words[entry.event](get("secret")), [get("method")]);
    case "clamp":
      return line(words.clamp(get("ms")));
    case "mount-skipped":
      return line(words[entry.event](get("path")), [get("cause")], true);
    case "refused": {
      const why = words.reasons[get("reason")] ?? get("reason");
      const wanted = optional("permission", explain) || optional("capability", explain) || get("host");
      return line(words.refused(why), [get("agent"), wanted, get("tool"), get("path"), get("cause")], true);
    }
    default: {
      const rest = Object.keys(entry).filter((name) => !["time", "event", "plugin"].includes(name));
      const details = rest.map((name) => (name === "uses" ? explain(get(name)) : `${name}: ${get(name)}`));
      return line(get("event"), details);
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
  if (arrived.length === 0) return [];
  const logged = new Set(log.map((entry) => JSON.stringify(entry)));
  return arrived.filter((entry) => !logged.has(JSON.stringify(entry)));
}
