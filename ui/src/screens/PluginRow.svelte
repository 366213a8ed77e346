<script lang="ts">
  import PluginIcon from "../components/PluginIcon.svelte";
  import StateBadge from "../components/StateBadge.svelte";
  import Switch from "../components/Switch.svelte";
  import UnreadDot from "../components/UnreadDot.svelte";
  import type { PluginSummary } from "../lib/api/generated/PluginSummary";
  import { iconUrl } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { setEnabled } from "../lib/state/actions";
  import { canOpen, navigation } from "../lib/state/navigation.svelte";
  import { troubleWith } from "../lib/state/upkeep";

  let { plugin }: { plugin: PluginSummary } = $props();
  const words = $derived(t().plugins);
  const trouble = $derived(troubleWith(plugin));
</script>

{#snippet action(label: string, onclick: () => void, unread = false)}
  <button class="button compact" aria-label={t().common.named(label, plugin.name)} {onclick}>
    {label}{#if unread}<UnreadDot badge={plugin.badge} />{/if}
  </button>
{/snippet}

<li class="item row wrap">
  <PluginIcon name={plugin.name} src={iconUrl(plugin)} size={36} />
  <div class="text">
    <div class="row">
      <button class="name" onclick={() => navigation.showPlugin(plugin.id)}>
        <strong class="one-line">{plugin.name}</strong>
      </button>
      <StateBadge state={plugin.state} />
    </div>
    {#if plugin.badge?.summary}<p class="one-line" style:color="var(--accent-soft)">
        {plugin.badge.summary}
      </p>{:else}
      <p class="muted one-line">{plugin.description}</p>{/if}
  </div>
  <div class="controls row">
    {#if plugin.state === "needs-setup"}
      {@render action(words.setUp, () => navigation.showPlugin(plugin.id))}
    {:else if trouble}
      {@render action(trouble.label, trouble.fix)}
    {/if}
    {#if canOpen(plugin) && plugin.state !== "changed"}
      {@render action(t().common.open, () => navigation.open(plugin), true)}
    {/if}
    {#if plugin.state !== "unreadable"}
      <Switch
        label={words.enabled(plugin.name)}
        on={plugin.enabled}
        onchange={(on) => setEnabled(plugin, on)}
      />
    {/if}
  </div>
</li>

<style>
  li {
    position: relative;
  }

  li:first-child {
    border-start-start-radius: 9px;
    border-start-end-radius: 9px;
  }

  li:last-child {
    border-end-start-radius: 9px;
    border-end-end-radius: 9px;
  }

  li:has(.name:hover) {
    background: var(--surface-hover);
  }

  .text {
    flex: 1 1 130px;
  }

  strong {
    display: block;
  }

  /* The whole row leads to the plugin's page. */
  .name::before {
    content: "";
    position: absolute;
    inset: 0;
  }

  .controls {
    position: relative;
    margin-left: auto;
  }
</style>
