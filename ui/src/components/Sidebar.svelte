<script lang="ts">
  import {
    Activity,
    Blocks,
    Bot,
    CalendarDays,
    ChartColumn,
    Code,
    Database,
    Folder,
    Globe,
    Image,
    type LucideIcon,
    MessageCircle,
    Puzzle,
    Settings,
  } from "@lucide/svelte";
  import logo from "../../../icons/icon.svg";
  import type { PluginSummary } from "../lib/api/generated/PluginSummary";
  import { t } from "../lib/i18n/index.svelte";
  import { hasMainView, navigation, type Route } from "../lib/state/navigation.svelte";
  import Toasts from "./Toasts.svelte";

  const SCREENS = [
    ["plugins", Blocks],
    ["activity", Activity],
    ["agents", Bot],
    ["settings", Settings],
  ] as const;
  const VIEW_ICONS: Partial<Record<string, LucideIcon>> = {
    globe: Globe,
    code: Code,
    folder: Folder,
    database: Database,
    "chart-column": ChartColumn,
    image: Image,
    "message-circle": MessageCircle,
    "calendar-days": CalendarDays,
  };

  let { plugins }: { plugins: PluginSummary[] } = $props();
  const route = $derived(navigation.route);
  const section = $derived(route.screen === "plugin" ? "plugins" : route.screen);
</script>

{#snippet entry(label: string, Icon: LucideIcon, to: Route, current: boolean)}
  <button class="row" aria-current={current ? "page" : undefined} onclick={() => (navigation.route = to)}>
    <Icon /><span class="one-line">{label}</span>
  </button>
{/snippet}

<div class="sidebar">
  <div class="brand row"><img src={logo} alt="" width="24" height="24" />Alcove</div>
  <nav aria-label={t().nav.label}>
    {#each SCREENS as [screen, icon] (screen)}
      {@render entry(t().nav[screen], icon, { screen }, section === screen)}
    {/each}
    <div class="views">
      {#each plugins.filter(hasMainView) as { id, mainView } (id)}
        {#if mainView}
          {const current = $derived(route.screen === "main-view" && route.id === id)}
          {@render entry(
            mainView.title,
            VIEW_ICONS[mainView.icon] ?? Puzzle,
            { screen: "main-view", id },
            current,
          )}
        {/if}
      {/each}
    </div>
  </nav>
  <!-- Here, because no plugin page is ever laid over the sidebar. -->
  <Toasts />
</div>

<style>
  .sidebar {
    display: flex;
    flex: none;
    flex-direction: column;
    width: clamp(168px, 19vw, 216px);
    border-right: 1px solid var(--border-default);
    background: var(--sidebar-bg);
  }

  .brand {
    padding: 18px 15px 12px;
    font-size: 14px;
    font-weight: 600;
  }

  nav {
    flex: 1;
    padding: 4px 10px;
    overflow-y: auto;
  }

  .views:has(button) {
    margin-top: 10px;
    padding-top: 10px;
    border-top: 1px solid var(--border-default);
  }

  button {
    --gap: 11px;
    width: 100%;
    height: 32px;
    margin-bottom: 2px;
    padding: 0 9px;
    border-radius: 7px;
    color: var(--text-secondary-mid);
    font-weight: 500;
  }

  button:hover {
    color: var(--text-primary);
  }

  button[aria-current] {
    background: var(--surface-chip);
    color: var(--text-primary);
  }
</style>
