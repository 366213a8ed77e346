<script lang="ts">
  import type { AuditEvent } from "../lib/api/generated/AuditEvent";
  import { t } from "../lib/i18n/index.svelte";
  import { dateAndTime } from "../lib/i18n/time";
  import { timeline } from "../lib/timeline";

  /** Without `entries` it only holds its place. */
  let { entries }: { entries: AuditEvent[] | undefined } = $props();

  const words = $derived(t().activity);
  const buckets = $derived(entries ? timeline(entries, Date.now()) : []);
  const tallest = $derived(Math.max(...buckets.map(({ calls, blocks }) => calls + blocks)));
  const total = (name: "calls" | "blocks") => buckets.reduce((sum, bucket) => sum + bucket[name], 0);
</script>

<figure class="card" aria-label={words.chart} aria-busy={!entries}>
  {#if entries && buckets[0]}
    <figcaption class="row small">
      <span class="key calls"></span><span>{words.calls(total("calls"))}</span>
      <span class="key blocks"></span><span>{words.blocks(total("blocks"))}</span>
      <span class="scope grow muted one-line">{words.latest(entries.length)}</span>
    </figcaption>
    <div class="bars">
      {#each buckets as { start, calls, blocks }, index (index)}
        {#if calls + blocks > 0}
          {const label = $derived(words.bar(dateAndTime(start), words.calls(calls), words.blocks(blocks)))}
          <div class="bar" role="img" aria-label={label} title={label}>
            {#if blocks}<span class="blocks" style:height="{(100 * blocks) / tallest}%"></span>{/if}
            {#if calls}<span class="calls" style:height="{(100 * calls) / tallest}%"></span>{/if}
          </div>
        {:else}
          <div class="bar"></div>
        {/if}
      {/each}
    </div>
    <div class="axis row muted small">
      <span>{dateAndTime(buckets[0].start)}</span><span>{dateAndTime(buckets.at(-1)?.start ?? 0)}</span>
    </div>
  {/if}
</figure>

<style>
  figure {
    display: grid;
    grid-template-rows: auto minmax(0, 1fr) auto;
    gap: 4px;
    height: 116px;
    padding: 10px 14px 6px;
  }

  figcaption {
    --gap: 6px;
    white-space: nowrap;
  }

  figcaption > :not(.scope) {
    flex: none;
  }

  .scope {
    text-align: end;
  }

  .key {
    width: 10px;
    height: 10px;
    border-radius: 2px;
  }

  .key.blocks {
    margin-left: 10px;
  }

  .bars {
    display: flex;
    gap: 3px;
    padding-top: 4px;
    border-bottom: 1px solid var(--border-strong);
  }

  .bar {
    display: flex;
    flex: 1;
    flex-direction: column;
    justify-content: flex-end;
    gap: 1px;
  }

  .bar > span {
    min-height: 3px;
    border-radius: 2px 2px 0 0;
  }

  .calls {
    background: var(--accent-cta-bg);
  }

  /* Striped, so that colour is not the only difference. */
  .blocks {
    background: repeating-linear-gradient(135deg, var(--error-fg) 0 2px, var(--error-border) 2px 4px);
  }

  .axis {
    justify-content: space-between;
  }
</style>
