<script lang="ts">
  import { CircleCheck } from "@lucide/svelte";
  import type { Batch } from "../lib/api/generated/Batch";
  import { t } from "../lib/i18n/index.svelte";
  import SkippedList from "./SkippedList.svelte";

  let { batch }: { batch: Batch } = $props();
</script>

<ul class="card">
  {#each batch.done as { id, name, enabled, enterAgain } (id)}
    <li class="item row">
      <CircleCheck color="var(--accent-soft)" />
      <div class="grow">
        <strong>{name}</strong>
        {#if enterAgain.length > 0}<p style:color="var(--warning-fg)">
            {t().batch.enterAgain(enterAgain)}
          </p>{/if}
      </div>
      {#if !enabled}<span class="badge">{t().plugins.states.disabled}</span>{/if}
    </li>
  {:else}
    <li class="item muted">{t().batch.nothing}</li>
  {/each}
</ul>
<SkippedList skipped={batch.skipped} />
