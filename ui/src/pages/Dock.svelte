<script lang="ts">
  import { type LucideIcon, Maximize2, Minimize2, Minus, PictureInPicture2, X } from "@lucide/svelte";
  import { SvelteSet } from "svelte/reactivity";
  import Tabs from "../components/Tabs.svelte";
  import { t } from "../lib/i18n/index.svelte";
  import { pageKey } from "../lib/placement";
  import { dock } from "../lib/state/dock.svelte";
  import { pages } from "../lib/state/pages.svelte";
  import { preferences } from "../lib/state/preferences.svelte";
  import PageSlot from "./PageSlot.svelte";

  const MIN_CONTENT_WIDTH = 340;
  const MIN_WIDTH = 260;
  /** The splitter's, which a panel's own minimum does not include. */
  const EDGE = 5;
  const DEFAULT_FRACTION = 0.4;
  const KEY_STEP = 24;

  let { workspaceWidth }: { workspaceWidth: number } = $props();
  /** The width during a drag, which is kept only when the drag ends. */
  let dragged = $state<number>();
  /** A panel that was open before a restart costs no process until it is shown. */
  const seen = new SvelteSet<string>();

  const words = $derived(t().pages);
  const front = $derived(dock.front);
  const min = $derived(Math.max(MIN_WIDTH, (front?.panel?.minWidth ?? 0) + EDGE));
  const max = $derived(Math.max(MIN_WIDTH, workspaceWidth - MIN_CONTENT_WIDTH));
  const fit = (wanted: number) => Math.round(Math.min(max, Math.max(min, wanted)));
  const width = $derived(
    fit(
      dragged ??
        preferences.current.layout.width ??
        workspaceWidth * (front?.panel?.defaultFraction ?? DEFAULT_FRACTION),
    ),
  );

  $effect(() => {
    if (front) seen.add(front.id);
    for (const { id } of dock.detached) seen.add(id);
  });
  // Only the dock can say what went wrong, and offer Reload.
  $effect(() => {
    for (const { id } of dock.detached) {
      if (pages.failures.has(pageKey({ id, surface: "panel" }))) dock.show(id);
    }
  });

  function drag(event: PointerEvent & { currentTarget: HTMLElement }) {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) dragged = innerWidth - event.clientX;
  }

  function endDrag() {
    if (dragged !== undefined) preferences.arrange({ width });
    dragged = undefined;
  }

  function nudge(event: KeyboardEvent) {
    const step = { ArrowLeft: KEY_STEP, ArrowRight: -KEY_STEP }[event.key];
    if (step) preferences.arrange({ width: fit(width + step) });
  }
</script>

{#snippet control(label: string, Icon: LucideIcon, onclick: () => void)}
  <button class="button icon" aria-label={label} title={label} {onclick}><Icon /></button>
{/snippet}

<aside
  class={{ maximized: dock.maximized }}
  aria-label={words.dock}
  style:display={front ? undefined : "none"}
  style:width="{width}px"
  style:--edge="{dock.maximized ? 0 : EDGE}px"
>
  <div
    class="splitter"
    role="slider"
    tabindex="0"
    hidden={dock.maximized}
    aria-label={words.resize}
    aria-valuemin={fit(0)}
    aria-valuemax={max}
    aria-valuenow={width}
    onpointerdown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
    onmousedown={(event) => event.preventDefault()}
    onpointermove={drag}
    onlostpointercapture={endDrag}
    onkeydown={nudge}
  ></div>
  {#if front && dock.tabs.length > 1}
    <div class="tabs">
      <Tabs
        label={words.dock}
        tabs={dock.tabs.map(({ id, name, panel }) => ({ id, title: panel?.title ?? name }))}
        selected={front.id}
        onselect={(id) => dock.show(id)}
      />
    </div>
  {/if}
  {#each dock.panels.filter(({ id }) => seen.has(id)) as plugin (plugin.id)}
    <PageSlot
      {plugin}
      surface="panel"
      hidden={plugin.id !== front?.id}
      detached={dock.detached.some(({ id }) => id === plugin.id)}
    >
      <div class="controls row">
        {#if plugin.panel?.canMinimize}
          {@render control(words.minimize, Minus, () => dock.minimize(plugin.id))}
        {/if}
        {#if plugin.panel?.canDetach}
          {@render control(words.detach, PictureInPicture2, () => dock.detach(plugin.id))}
        {/if}
        {#if plugin.panel?.canMaximize}
          {@render control(
            dock.maximized ? words.unmaximize : words.maximize,
            dock.maximized ? Minimize2 : Maximize2,
            () => (dock.maximized = !dock.maximized),
          )}
        {/if}
        {@render control(words.closePanel, X, () => dock.close(plugin.id))}
      </div>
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
    padding-left: var(--edge);
  }

  .maximized {
    flex: 1;
  }

  .controls {
    --gap: 0;
  }

  .splitter {
    position: absolute;
    inset: 0 auto 0 0;
    width: var(--edge);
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
