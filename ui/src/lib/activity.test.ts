import { expect, test } from "vitest";
import { describe, liftableBlocks, notIn } from "./activity";
import type { AuditEvent } from "./api/generated/AuditEvent";
import * as en from "./i18n/en";

const entry = (event: string, fields: object = {}) =>
  ({ time: 1, event, plugin: "notes", ...fields }) as AuditEvent;

test.each([
  ["call", { tool: "add", agent: "Codex", outcome: "ok", ms: "4" }, "Codex called add", ["4 ms"]],
  ["call", { tool: "add", outcome: "NO_ROOM" }, "An unnamed agent called add", ["failed with NO_ROOM"]],
  ["call", { tool: "add", via: "window", outcome: "TIMEOUT" }, "You called add", ["it took too long"]],
  ["call", { tool: "add", via: "terminal", outcome: "ok" }, "A terminal command called add", []],
  ["revoke", { permission: "fs" }, "Permission taken away", ["<fs>"]],
  ["agent-mode", { agent: "Codex", mode: "full" }, "Changed the mode of Codex", ["Full access"]],
  ["hand-over", { save_dir: "/out" }, "Was allowed to create files in /out", []],
  ["crash", { reason: "hung" }, "Crashed", ["its page stopped answering"]],
  ["fetch", { host: "a.test", method: "GET", secrets: "key" }, "Reached a.test", ["GET", "sent key"]],
  ["refused", { reason: "plugin-disabled", tool: "a\u202Eb" }, "Blocked: the plugin is off", ["a\uFFFDb"]],
  ["refused", { reason: "new-reason", host: "a.test" }, "Blocked: new-reason", ["a.test"]],
  ["rollback", { version: "2" }, "Rolled back to version 2", []],
  ["suppressed", { count: "40", of: "fetch" }, "40 more events came too fast to list", ["Network"]],
  ["new-event", { version: "2" }, "new-event", ["version: 2"]],
])("describes %s %o", (event, fields, sentence, details) => {
  expect(describe(entry(event, fields), en, (key) => `<${key}>`)).toMatchObject({ sentence, details });
});

test.each([
  [["refused"], 1],
  [["refused", "grant"], 0],
  [["refused", "grant", "revoke"], 1],
  [["refused", "revoke", "grant"], 0],
  [["grant", "refused"], 1],
])("after %j, %i block can be allowed", (events, count) => {
  expect(liftableBlocks(events.map((event) => entry(event, { permission: "fs" }))).size).toBe(count);
});

test("only a grant of that permission to that plugin lifts a block", () => {
  const block = entry("refused", { permission: "fs" });
  const others = [
    entry("refused", { reason: "traversal" }),
    entry("grant", { permission: "pick" }),
    entry("grant", { permission: "fs", plugin: "other" }),
  ];
  expect([...liftableBlocks([block, ...others])]).toEqual([block]);
});

test("an event that was both read and heard shows once", () => {
  expect(notIn([entry("enable")], [entry("enable"), entry("disable")])).toEqual([entry("disable")]);
});
