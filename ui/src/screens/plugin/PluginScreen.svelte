<script lang="ts">
  import { ChevronLeft } from "@lucide/svelte";
  import { SvelteSet } from "svelte/reactivity";
  import ActivityList from "../../components/ActivityList.svelte";
  import PluginIcon from "../../components/PluginIcon.svelte";
  import Screen from "../../components/Screen.svelte";
  import StateBadge from "../../components/StateBadge.svelte";
  import Switch from "../../components/Switch.svelte";
  import Tabs from "../../components/Tabs.svelte";
  import UnreadDot from "../../components/UnreadDot.svelte";
  import type { PluginSummary } from "../../lib/api/generated/PluginSummary";
  import { iconUrl } from "../../lib/api/host";
  import { t } from "../../lib/i18n/index.svelte";
  import { setEnabled } from "../../lib/state/actions";
  import { canOpen, navigation, type PluginTab } from "../../lib/state/navigation.svelte";
  import { WatchedPlugin } from "../../lib/state/watch.svelte";
  import PageSlot from "../../pages/PageSlot.svelte";
  import Overview from "./Overview.svelte";
  import Permissions from "./Permissions.svelte";

  let { plugin, tab: wanted }: { plugin: PluginSummary; tab: PluginTab } = $props();
  const watched = new WatchedPlugin(() => plugin.id);
  /** A page opens when its tab is first chosen, and keeps its state until the user leaves this screen. */
  const visited = new SvelteSet<PluginTab>();

  const words = $derived(t().plugin);
  const detail = $derived(watched.detail);
  const tabs = $derived.by(() => {
    const titles: [PluginTab, string | false | undefined][] = [
      ["overview", words.tabs.overview],
      ["panel", plugin.enabled && plugin.panel?.docked === false && plugin.panel.title],
      ["settings", detail?.hasSettingsPage && words.tabs.settings],
      ["permissions", plugin.state !== "unreadable" && words.tabs.permissions],
      ["activity", words.tabs.activity],
    ];
    return titles.flatMap(([id, title]) => (title ? { id, title } : []));
  });
  const tab = $derived(tabs.some(({ id }) => id === wanted) ? wanted : "overview");

  $effect(() => void visited.add(tab));
</script>

<header>
  <div class="row wrap">
    <button
      class="back button icon"
      aria-label={words.back}
      onclick={() => (navigation.route = { screen: "plugins" })}
    >
      <ChevronLeft />
    </button>
    <PluginIcon name={plugin.name} src={iconUrl(plugin)} size={36} />
    <div class="name row wrap">
      <h1 class="one-line">{plugin.name}</h1>
      <StateBadge state={plugin.state} />
    </div>
    {#if canOpen(plugin) && plugin.state !== "changed"}
      <button
        class="button primary"
        aria-label={t().common.open}
        title={plugin.badge && (plugin.badge.summary ?? t().plugins.unread)}
        onclick={() => navigation.open(plugin)}
      >
        {t().common.open}<UnreadDot badge={plugin.badge} />
      </button>
    {/if}
    {#if plugin.state !== "unreadable"}
      <Switch
        label={t().plugins.enabled(plugin.name)}
        on={plugin.enabled}
        onchange={(on) => setEnabled(plugin, on)}
      />
    {/if}
  </div>
  <Tabs label={plugin.name} {tabs} selected={tab} onselect={(id) => navigation.showPlugin(plugin.id, id)} />
</header>

<div class="fill" role="tabpanel" aria-label={tabs.find(({ id }) => id === tab)?.title}>
  {#if tab === "overview"}
    <Screen><Overview {plugin} {detail} failure={watched.failure} /></Screen>
  {:else if tab === "permissions"}
    <Screen><Permissions {plugin} permissions={detail?.permissions ?? []} /></Screen>
  {:else if tab === "activity"}
    <Screen><ActivityList only={plugin.id} /></Screen>
  {:else if !plugin.enabled}
    <div class="empty stack">
      <p>{words.off}</p>
      <div><button class="button" onclick={() => setEnabled(plugin, true)}>{t().plugins.turnOn}</button></div>
    </div>
  {/if}
  {#each tabs as { id } (id)}
    {#if (id === "panel" || id === "settings") && plugin.enabled && visited.has(id)}
      <div class="page framed fill" style:display={id === tab ? undefined : "none"}>
        <PageSlot {plugin} surface={id} hidden={id !== tab} />
      </div>
    {/if}
  {/each}
</div>

<style>
  header {
    display: grid;
    gap: 8px;
    padding: 20px var(--gutter) 0;
    border-bottom: 1px solid var(--border-default);
  }

  header > .row {
    --gap: 10px;
  }

  .back {
    margin: 0 -6px 0 -9px;
  }

  .name {
    --gap: 0 10px;
    flex: 1 1 80px;
  }

  h1 {
    font-size: clamp(16px, 4cqw, 20px);
  }

  .page {
    margin: 16px var(--gutter);
  }
</style>
