import type { CredentialInfo } from "./api/generated/CredentialInfo";
import type { PluginDetail } from "./api/generated/PluginDetail";
import type { SetupItem } from "./api/generated/SetupItem";

/** One way to satisfy a setup group: by the host's own field, on the plugin's settings page, or either. */
interface Way {
  item: SetupItem;
  credential: CredentialInfo | undefined;
  onSettingsPage: boolean;
}

export function openGroups({ setup, credentials }: Pick<PluginDetail, "setup" | "credentials">): Way[][] {
  const way = (item: SetupItem): Way => ({
    item,
    credential: item.actions.some(({ kind }) => kind !== "open_plugin_settings")
      ? credentials.find((credential) => referenceTo(credential) === item.ref)
      : undefined,
    onSettingsPage: item.actions.some(({ kind }) => kind === "open_plugin_settings"),
  });
  return setup.groups
    .filter(({ items }) => items.every(({ state }) => state !== "satisfied"))
    .map(({ items }) => items.map(way));
}

export function referenceTo({ kind, key }: CredentialInfo): string {
  return `${kind === "connection" ? "connection" : "secret"}:${key}`;
}
