import { expect, test } from "vitest";
import type { ActionKind } from "./api/generated/ActionKind";
import type { CredentialInfo } from "./api/generated/CredentialInfo";
import type { ItemState } from "./api/generated/ItemState";
import type { PluginDetail } from "./api/generated/PluginDetail";
import { openGroups } from "./setup";

const credentials = [
  { key: "main", kind: "secret" },
  { key: "main", kind: "connection" },
  { key: "account", kind: "oauth" },
] as CredentialInfo[];

const item = (ref: string, state: ItemState, action: ActionKind) => ({
  ref,
  state,
  actions: [{ kind: action }],
});

test.each([
  [[item("secret:main", "missing", "inline_form")], [["secret"]]],
  [[item("connection:main", "missing", "manage_connection")], [["connection"]]],
  [[item("secret:account", "missing", "open_plugin_settings")], [["page"]]],
  [
    [
      item("secret:account", "expired", "oauth_connect"),
      item("kv:region", "missing", "open_plugin_settings"),
    ],
    [["oauth", "page"]],
  ],
  [[item("secret:main", "satisfied", "inline_form"), item("secret:account", "missing", "oauth_connect")], []],
])("the ways to satisfy %j", (items, ways) => {
  const groups = openGroups({ credentials, setup: { groups: [{ items }] } } as PluginDetail);
  expect(
    groups.map((group) => group.map((way) => (way.onSettingsPage ? "page" : way.credential?.kind))),
  ).toEqual(ways);
});
