<script lang="ts">
  import { CircleAlert, CircleCheck, Hourglass, Info, TriangleAlert } from "@lucide/svelte";
  import { layers } from "../lib/state/layers.svelte";
  import { notices } from "../lib/state/notices.svelte";

  const TONES = {
    info: { Icon: Info, color: "var(--text-secondary)" },
    success: { Icon: CircleCheck, color: "var(--accent-soft)" },
    warning: { Icon: TriangleAlert, color: "var(--warning-fg)" },
    error: { Icon: CircleAlert, color: "var(--error-fg)" },
  };
</script>

<div class="toasts stack small" role="status">
  {#each notices.toasts as toast (toast)}
    {const { Icon, color } = TONES[toast.tone ?? "success"]}
    {#if toast.from}
      <div class="card from">
        <p class="muted"><Icon {color} /><strong class="one-line">{toast.from.name}</strong></p>
        <blockquote title={toast.text}>{toast.text}</blockquote>
      </div>
    {:else}
      <p class="card"><Icon {color} /><span>{toast.text}</span></p>
    {/if}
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

  .from p {
    padding-bottom: 2px;
  }

  blockquote {
    display: -webkit-box;
    margin: 0 10px 9px;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 10;
    line-clamp: 10;
  }

  /* Only the newest is long, so that the sidebar stays usable. */
  .from:has(~ .from) blockquote {
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }

  span {
    max-height: 6em;
    overflow: hidden;
  }
</style>
