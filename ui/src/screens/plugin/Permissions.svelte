<script lang="ts">
  import PermissionGroups from "../../components/PermissionGroups.svelte";
  import type { PermissionState } from "../../lib/api/generated/PermissionState";
  import type { PluginName } from "../../lib/api/generated/PluginName";
  import { t } from "../../lib/i18n/index.svelte";
  import { dateAndTime } from "../../lib/i18n/time";
  import { setGranted } from "../../lib/state/actions";
  import { WatchedActivity } from "../../lib/state/watch.svelte";
  import { isAlwaysLogged, lastUses } from "../../lib/usage";

  let { plugin, permissions }: { plugin: PluginName; permissions: PermissionState[] } = $props();
  const activity = new WatchedActivity(() => plugin.id);
  const uses = $derived(lastUses(activity.entries ?? [], permissions));

  function note(permission: PermissionState) {
    const time = uses.get(permission.key);
    if (time !== undefined) return t().plugin.lastUsed(dateAndTime(time));
    return isAlwaysLogged(permission) ? t().plugin.noUse : undefined;
  }
</script>

<div class="stack">
  <p class="muted">{t().plugin.permissionsHint}</p>
  <!-- Not before the log is read, or the notes would move the switches under the pointer. -->
  {#if activity.complete}
    <PermissionGroups
      {permissions}
      {note}
      granted={({ granted }) => granted}
      onchange={(key, granted) => setGranted(plugin, key, granted)}
    />
  {/if}
</div>
