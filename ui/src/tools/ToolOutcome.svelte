<script lang="ts" module>
  import type { Failure } from "../lib/api/generated/Failure";

  /** No failure means that the user cancelled. */
  export type Outcome = { ms: number } & ({ result: unknown } | { failure: Failure | undefined });
</script>

<script lang="ts">
  import Callout from "../components/Callout.svelte";
  import CopyButton from "../components/CopyButton.svelte";
  import FailureText from "../components/FailureText.svelte";
  import { t } from "../lib/i18n/index.svelte";
  import { excerpt } from "../lib/text";

  const SHOWN_RESULT = 10_000;
  const SHOWN_MESSAGE = 2000;

  let { outcome }: { outcome: Outcome | undefined } = $props();
  const words = $derived(t().tools);
  const failure = $derived(outcome && "failure" in outcome ? outcome.failure : undefined);
  const text = $derived.by(() => {
    if (!outcome || !("result" in outcome)) return undefined;
    return typeof outcome.result === "string" ? outcome.result : JSON.stringify(outcome.result, null, 2);
  });
  const ending = $derived(text !== undefined ? "done" : failure ? "failed" : "cancelled");
</script>

<div class={["stack", { unseen: !outcome }]}>
  <div class="row">
    <p class="grow" role="status">
      {#if outcome}
        <strong>{words[ending](outcome.ms)}</strong>
        {#if failure}<code class="muted">{excerpt(failure.errorCode, SHOWN_MESSAGE)}</code>{/if}
      {/if}
    </p>
    {#if text !== undefined}<CopyButton {text} />{/if}
  </div>
  {#if text !== undefined}
    <textarea
      class="field json"
      readonly
      rows={Math.min(12, text.split("\n", 12).length + (text.length >> 6))}
      aria-label={words.result}
      value={excerpt(text, SHOWN_RESULT)}></textarea>
    {#if text.length > SHOWN_RESULT}<p class="muted small">{words.cut}</p>{/if}
  {:else if failure}
    <Callout tone="error">
      <FailureText failure={{ ...failure, message: excerpt(failure.message, SHOWN_MESSAGE) }} />
    </Callout>
  {:else if outcome}
    <p class="muted small">{words.mayHaveRun}</p>
  {/if}
</div>

<style>
  .stack {
    scroll-margin: 16px;
  }

  /* Still there, since a status is announced only if its region existed before it. */
  .unseen {
    margin-top: -12px;
  }

  textarea {
    background: var(--surface);
  }
</style>
