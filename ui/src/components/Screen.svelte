<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    title?: string;
    lead?: string;
    actions?: Snippet;
    children: Snippet;
  }

  let { title, lead, actions, children }: Props = $props();
</script>

<div class="screen stack">
  {#if title}
    <header>
      <div class="row wrap">
        <h1>{title}</h1>
        {@render actions?.()}
      </div>
      {#if lead}<p class="muted">{lead}</p>{/if}
    </header>
  {/if}
  {@render children()}
</div>

<style>
  .screen {
    --gap: 22px;
    flex: 1;
    padding: 24px var(--gutter) 32px;
    overflow-y: auto;
  }

  h1 {
    flex: auto;
    line-height: 30px;
  }
</style>
