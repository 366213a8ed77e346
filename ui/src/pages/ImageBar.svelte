<script lang="ts">
  import GuardedButton from "../components/GuardedButton.svelte";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { t } from "../lib/i18n/index.svelte";
  import { setGranted } from "../lib/state/actions";
  import { pages } from "../lib/state/pages.svelte";

  let { plugin, host }: { plugin: PluginName; host: string } = $props();

  async function allow(hosts: string) {
    const { id } = plugin;
    if (await setGranted(plugin, `images:${hosts}`, true)) pages.blockedImages.delete(id);
  }
</script>

<div class="bar row wrap small" role="status">
  <p>{t().pages.imageBlocked(host)}</p>
  <div class="row wrap" style:--gap="6px">
    <GuardedButton class="button compact" onclick={() => allow(host)}>{t().pages.allowHost}</GuardedButton>
    <GuardedButton class="button compact" onclick={() => allow("any")}>
      {t().pages.allowAnyHost}
    </GuardedButton>
    <button class="button compact" onclick={() => pages.dismissBar(plugin.id)}>{t().common.dismiss}</button>
  </div>
</div>

<style>
  .bar {
    padding: 8px 12px;
    border-bottom: 1px solid var(--warning-border);
    background: var(--warning-bg);
  }

  p {
    flex: 1 1 240px;
  }
</style>
