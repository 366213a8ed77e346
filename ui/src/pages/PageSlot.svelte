<!-- @component The host's frame around a plugin's page. It needs an area that neither scrolls nor clips. -->
<script lang="ts">
  import { onDestroy, type Snippet, untrack } from "svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import type { PluginSummary } from "../lib/api/generated/PluginSummary";
  import type { Rect } from "../lib/api/generated/Rect";
  import type { Surface } from "../lib/api/generated/Surface";
  import { iconUrl } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { pageKey, rectWithin } from "../lib/placement";
  import { watchUncovered } from "../lib/state/layers.svelte";
  import { pages } from "../lib/state/pages.svelte";
  import ImageBar from "./ImageBar.svelte";

  const UNMEASURED_HEIGHT = 160;
  const WINDOW_SIZE = { width: 480, height: 640 };

  interface Props {
    plugin: PluginSummary;
    surface: Surface;
    /** A hidden page stays alive. */
    hidden?: boolean;
    /** Shows the page in a window of its own instead. */
    detached?: boolean;
    /** Controls for the end of the title bar. */
    children?: Snippet;
  }

  let { plugin, surface, hidden = false, detached = false, children }: Props = $props();
  const slot = Symbol();
  const uncovered = watchUncovered();
  let rect = $state.raw<Rect | null>(null);

  const id = $derived(plugin.id);
  const key = $derived(pageKey({ id, surface }));
  const failure = $derived(pages.failures.get(key));
  const blockedHost = $derived(pages.blockedImages.get(id));
  const title = $derived(
    surface === "settings" ? undefined : (surface === "panel" ? plugin.panel : plugin.mainView)?.title,
  );

  const height = $derived(
    surface === "settings" && failure === undefined
      ? (pages.settingsHeights.get(id) ?? UNMEASURED_HEIGHT)
      : undefined,
  );

  function measure(area: HTMLElement) {
    const observer = new ResizeObserver(() => (rect = rectWithin(area.getBoundingClientRect())));
    // The area can move while keeping its size, but then something around it is resized.
    for (let box: Element | null = area; box; box = box.parentElement) observer.observe(box);
    return () => observer.disconnect();
  }

  function windowRect(): Rect {
    const width = Math.ceil(Math.max(WINDOW_SIZE.width, plugin.panel?.minWidth ?? 0));
    return { x: 0, y: 0, ...WINDOW_SIZE, width };
  }

  $effect(() => {
    const placement = detached
      ? { id, surface, rect: windowRect(), windowTitle: t().pages.windowTitle(plugin.name) }
      : { id, surface, rect: !hidden && uncovered() ? rect : null };
    untrack(() => pages.place(slot, placement));
  });
  onDestroy(() => pages.remove(slot));
</script>

<section
  class={["fill", { fitted: surface === "settings" }]}
  style:display={hidden ? "none" : undefined}
  aria-label={t().pages.from(plugin.name)}
>
  <header class="row">
    <PluginIcon name={plugin.name} src={iconUrl(plugin)} size={18} />
    <p class="grow one-line">
      <strong>{plugin.name}</strong>
      {#if title && title !== plugin.name}<span class="muted">· {title}</span>{/if}
    </p>
    {@render children?.()}
  </header>
  {#if blockedHost}
    {#key blockedHost}<ImageBar {plugin} host={blockedHost} />{/key}
  {/if}
  <div class="area fill" style:height={height && `${height}px`} {@attach measure}>
    {#if failure !== undefined}
      <div class="failure stack" role="alert">
        <h2>{t().pages.failed}</h2>
        <p class="muted">{failure}</p>
        <button class="button" onclick={() => pages.reload(key)}>{t().common.reload}</button>
      </div>
    {/if}
  </div>
</section>

<style>
  header {
    flex: none;
    height: 39px;
    padding: 0 6px 0 12px;
    border-bottom: 1px solid var(--border-default);
    background: var(--sidebar-bg);
  }

  .area {
    overflow: auto;
    background: var(--panel-bg);
  }

  /* A settings page and its frame are as tall as the page, or as the room that there is. */
  .fitted,
  .fitted .area,
  :global(.framed):has(> .fitted) {
    flex: 0 1 auto;
  }

  .failure {
    align-items: center;
    margin: auto;
    padding: 20px;
    text-align: center;
  }
</style>
