<script lang="ts">
  import { onMount, type Snippet } from "svelte";
  import { createLayer, showModal } from "../lib/state/layers.svelte";

  interface Props {
    title: string;
    subtitle?: string;
    /** `page` gives the body a fixed size and no scrolling, for a plugin's page or media. */
    size?: "narrow" | "wide" | "page";
    onclose: () => void;
    icon?: Snippet;
    children: Snippet;
    /** Stays in sight above the buttons, however long the body is. */
    pinned?: Snippet;
    buttons: Snippet;
  }

  let { title, subtitle, size = "narrow", onclose, icon, children, pinned, buttons }: Props = $props();
  const uid = $props.id();
  const layer = createLayer();
  let dialog: HTMLDialogElement;
  let body: HTMLElement;

  // The focus goes to no button: a key meant for something else must not answer the dialog.
  onMount(() => showModal(dialog, body, layer));

  function oncancel(event: Event) {
    event.preventDefault();
    onclose();
  }
</script>

<dialog class={size} aria-labelledby={uid} bind:this={dialog} {oncancel}>
  <header class="row">
    {@render icon?.()}
    <div class="grow">
      <h2 class="clamped" id={uid}>{title}</h2>
      {#if subtitle}<p class="muted clamped">{subtitle}</p>{/if}
    </div>
  </header>
  <div class="body stack" tabindex="-1" bind:this={body}>{@render children()}</div>
  <footer class="stack">
    {@render pinned?.()}
    <div class="buttons row wrap">{@render buttons()}</div>
  </footer>
</dialog>

<style>
  dialog {
    width: 460px;
    max-height: min(720px, 100vh - 48px);
  }

  .wide {
    width: 560px;
  }

  .page {
    width: 720px;
    height: 100%;
  }

  header {
    --gap: 12px;
    padding: 18px 20px 12px;
  }

  h2 {
    font-size: 16px;
    line-height: 1.35;
  }

  .body {
    --gap: 14px;
    flex: auto;
    min-height: 0;
    padding: 2px 20px 18px;
    overflow-y: auto;
  }

  .page .body {
    overflow: hidden;
  }

  footer {
    --gap: 12px;
    padding: 12px 20px;
    border-top: 1px solid var(--border-default);
    background: var(--surface-elevated);
  }

  .buttons {
    justify-content: flex-end;
  }
</style>
