<script lang="ts">
  import type { Snippet } from "svelte";
  import { navigation, type SectionId } from "../lib/state/navigation.svelte";

  let { id, title, hint, children }: { id?: SectionId; title: string; hint?: string; children: Snippet } =
    $props();

  function reveal(section: HTMLElement) {
    const { route } = navigation;
    if (!id || !("section" in route) || route.section !== id) return;
    section.scrollIntoView();
  }
</script>

<section class="stack" {@attach reveal}>
  <div>
    <h2>{title}</h2>
    {#if hint}<p class="muted">{hint}</p>{/if}
  </div>
  {@render children()}
</section>

<style>
  section {
    scroll-margin-top: 24px;
  }
</style>
