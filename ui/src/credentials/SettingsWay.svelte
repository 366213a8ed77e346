<!-- @component A setup item that is filled in on the plugin's own settings page. -->
<script lang="ts">
  import type { SetupItem } from "../lib/api/generated/SetupItem";
  import { t } from "../lib/i18n/index.svelte";

  let { item, onopen }: { item: SetupItem; onopen: () => void } = $props();
</script>

<div class="row wrap">
  <div style:flex="1 1 180px">
    <strong>{item.label}</strong>
    <p class="muted">{item.description ?? t().credentials.onSettingsPage}</p>
  </div>
  <button class="button" onclick={onopen}>{t().credentials.openSettings}</button>
</div>
