<!-- @component An icon for the rows of a long list. Making one costs more than the rest of a row, so it is copied. -->
<script lang="ts" module>
  import type { LucideIcon } from "@lucide/svelte";
  import { mount } from "svelte";

  // eslint-disable-next-line svelte/prefer-svelte-reactivity -- nothing is drawn again when it grows
  const originals = new Map<LucideIcon, HTMLElement>();

  function copyOf(icon: LucideIcon) {
    let original = originals.get(icon);
    if (!original) {
      originals.set(icon, (original = document.createElement("span")));
      mount(icon, { target: original });
    }
    return original.cloneNode(true).childNodes;
  }
</script>

<script lang="ts">
  let { icon, color }: { icon: LucideIcon; color: string } = $props();
</script>

<span style:color {@attach (span) => span.replaceChildren(...copyOf(icon))}></span>

<style>
  span {
    display: flex;
    flex: none;
  }
</style>
