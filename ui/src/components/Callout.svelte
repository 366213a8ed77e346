<script lang="ts">
  import { CircleAlert, TriangleAlert } from "@lucide/svelte";
  import type { Snippet } from "svelte";

  let { tone, children }: { tone: "warning" | "error"; children: Snippet } = $props();
  const Icon = $derived(tone === "error" ? CircleAlert : TriangleAlert);
</script>

<div class="callout {tone}" role={tone === "error" ? "alert" : undefined}>
  <Icon color="var(--{tone}-fg)" style="margin-top: 2px" />
  <div class="stack grow">{@render children()}</div>
</div>

<style>
  .callout {
    display: flex;
    gap: 10px;
    padding: 10px 13px;
    border: 1px solid var(--warning-border);
    border-radius: 10px;
    background: var(--warning-bg);
  }

  .error {
    border-color: var(--error-border);
    background: var(--error-bg);
  }
</style>
