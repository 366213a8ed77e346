<!-- @component Runs `submit`, and shows its failure beneath the fields, which keep what was typed. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { on } from "svelte/events";
  import type { Failure } from "../lib/api/generated/Failure";
  import { failureOf } from "../lib/api/host";
  import { isComposing } from "../lib/keys";
  import Callout from "./Callout.svelte";
  import FailureText from "./FailureText.svelte";

  interface Props {
    /** Resolves to a sentence when the input will not do. */
    submit: () => Promise<string | undefined>;
    children: Snippet<[busy: boolean]>;
  }

  let { submit, children }: Props = $props();
  let busy = $state(false);
  let problem = $state.raw<Failure | string>();

  async function onsubmit(event: SubmitEvent) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem = undefined;
    problem = await submit().catch(failureOf);
    busy = false;
  }

  function ignoreComposingEnter(event: KeyboardEvent) {
    if (event.key === "Enter" && isComposing(event)) {
      event.preventDefault();
    }
  }
</script>

<form
  class="stack"
  autocomplete="off"
  spellcheck="false"
  {onsubmit}
  {@attach (form) => on(form, "keydown", ignoreComposingEnter)}
>
  {@render children(busy)}
  {#if problem}
    <Callout tone="error">
      {#if typeof problem === "string"}{problem}{:else}<FailureText failure={problem} />{/if}
    </Callout>
  {/if}
</form>
