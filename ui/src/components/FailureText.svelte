<script lang="ts">
  import type { Failure } from "../lib/api/generated/Failure";
  import { t } from "../lib/i18n/index.svelte";

  let { failure }: { failure: Failure } = $props();
  const summary = $derived(t().failures[failure.errorCode]);
  // The message goes on to list the faults, for clients that show nothing else.
  const message = $derived(failure.faults?.length ? failure.message.split("\n")[0] : failure.message);
</script>

{#if summary}<p>{summary}</p>{/if}
<p class={["message", { muted: summary }]}>{message}</p>
{#if failure.faults?.length}
  <ul class="card">
    {#each failure.faults as fault (fault)}
      <li class="item">
        {#if fault.path}<code>{fault.path}</code>{/if}
        <p>{fault.problem}</p>
        <p class="muted">{fault.fix}</p>
      </li>
    {/each}
  </ul>
{/if}

<style>
  .message {
    white-space: pre-wrap;
  }

  code {
    color: var(--error-fg);
  }
</style>
