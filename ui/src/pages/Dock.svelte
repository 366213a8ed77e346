<script lang="ts">
  import { X } from "@lucide/svelte";
  import Tabs from "../components/Tabs.svelte";
  import type { PluginSummary } from "../lib/api/generated/PluginSummary";
  import { t } from "../lib/i18n/index.svelte";
  import { navigation } from "../lib/state/navigation.svelte";
  import PageSlot from "./PageSlot.svelte";

  const MIN_CONTENT_WIDTH = 340;
  const MIN_WIDTH = 260;
  const DEFAULT_FRACTION = 0.4;
  const KEY_STEP = 24;

  let { front, workspaceWidth }: { front: PluginSummary; workspaceWidth: number } = $props();
  let chosenWidth = $state<number>();

  const max = $derived(Math.max(MIN_WIDTH, workspaceWidth - MIN_CONTENT_WIDTH));
  const min = $derived(Math.min(max, Math.max(MIN_WIDTH, front.panel?.minWidth ?? 0)));
  const width = $derived.by(() => {
    const wanted = chosenWidth ?? workspaceWidth * (front.panel?.defaultFraction ?? DEFAULT_FRACTION);
    return Math.round(Math.min(max, Math.max(min, wanted)));
  });

  function drag(event: PointerEvent & { currentTarget: HTMLElement }) {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) chosenWidth = innerWidth - event.clientX;
  }

  function nudge(event: KeyboardEvent) {
    chosenWidth = { ArrowLeft: width + KEY_STEP, ArrowRight: width - KEY_STEP }[event.key] ?? chosenWidth;
  }
</script>

<aside aria-label={t().pages.dock} style:width="{width}px">
  <div
    class="splitter"
    role="slider"
    tabindex="0"
    aria-label={t().pages.resize}
    aria-valuemin={min}
    aria-valuemax={max}
    aria-valuenow={width}
    onpointerdown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
    onmousedown={(event) => event.preventDefault()}
    onpointermove={drag}
    onkeydown={nudge}
  ></div>
  {#if navigation.docked.length > 1}
    <div class="tabs">
      <Tabs
        label={t().pages.dock}
        tabs={navigation.docked.map(({ id, name, panel }) => ({ id, title: panel?.title ?? name }))}
        selected={front.id}
        onselect={(id) => navigation.dock(id)}
      />
    </div>
  {/if}
  {#each navigation.docked as plugin (plugin.id)}
    <PageSlot {plugin} surface="panel" hidden={plugin.id !== front.id}>
      <button
        class="button icon"
        aria-label={t().pages.closePanel}
        onclick={() => navigation.undock(plugin.id)}
      >
        <X />
      </button>
    </PageSlot>
  {/each}
</aside>

<style>
  aside {
    position: relative;
    display: flex;
    flex: none;
    flex-direction: column;
    /* Room for the splitter, which the page must not cover. */
    padding-left: 5px;
  }

  .splitter {
    position: absolute;
    inset: 0 auto 0 0;
    width: 5px;
    border-right: 1px solid var(--border-default);
    cursor: col-resize;
    outline: none;
  }

  .splitter:is(:hover, :active, :focus-visible) {
    border-right: 3px solid var(--focus-ring);
  }

  .tabs {
    padding: 0 12px;
    border-bottom: 1px solid var(--border-default);
    background: var(--sidebar-bg);
  }
</style>
