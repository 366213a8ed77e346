<!-- @component A button that gives consent. It cannot catch a click meant for what was there a moment ago. -->
<script lang="ts">
  import type { HTMLButtonAttributes } from "svelte/elements";
  import { watchUncovered } from "../lib/state/layers.svelte";

  const GUARD_MS = 600;

  let { disabled, children, ...attributes }: HTMLButtonAttributes = $props();
  const uncovered = $derived.by(watchUncovered());
  let armed = $state(false);

  $effect(() => {
    armed = false;
    if (!uncovered) return;
    const timer = setTimeout(() => (armed = true), GUARD_MS);
    return () => clearTimeout(timer);
  });
</script>

<button class="button primary" {...attributes} disabled={disabled || !armed}>{@render children?.()}</button>
