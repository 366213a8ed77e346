<script lang="ts">
  import LinkRow from "../components/LinkRow.svelte";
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

<LinkRow name={plugin.name} icon={iconUrl(plugin)} onopen={() => navigation.showPlugin(plugin.id)}>
  {#snippet badges()}<StateBadge state={plugin.state} />{/snippet}
  {#if plugin.badge?.summary}
    <p class="one-line" style:color="var(--accent-soft)">{plugin.badge.summary}</p>
  {:else}
    <p class="muted one-line">{plugin.description}</p>
  {/if}
  {#snippet controls()}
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
  {/snippet}
</LinkRow>
