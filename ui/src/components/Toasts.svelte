<script lang="ts">
  import { CircleCheck, Hourglass } from "@lucide/svelte";
  import { layers } from "../lib/state/layers.svelte";
  import { notices } from "../lib/state/notices.svelte";
</script>

<div class="toasts stack small" role="status">
  {#each notices.toasts as toast (toast)}
    <p class="card"><CircleCheck color="var(--accent-soft)" /><span>{toast.text}</span></p>
  {/each}
  <!-- Behind a dialog the work is waiting for the user. -->
  {#each layers.dialogs.size === 0 ? notices.work : [] as work (work)}
    <p class="card muted"><Hourglass /><span>{work.text}</span></p>
  {/each}
</div>

<style>
  .toasts:has(p) {
    padding: 10px;
  }

  p {
    display: flex;
    gap: 8px;
    padding: 9px 10px;
  }

  span {
    max-height: 6em;
    overflow: hidden;
  }
</style>
