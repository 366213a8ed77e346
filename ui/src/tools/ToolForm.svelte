<script lang="ts">
  import { Play } from "@lucide/svelte";
  import { tick } from "svelte";
  import Form from "../components/Form.svelte";
  import type { ToolInfo } from "../lib/api/generated/ToolInfo";
  import { failureOf, windowRequest } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { argumentsOf, fieldsOf, isObject, read } from "../lib/schema";
  import { attempt } from "../lib/state/notices.svelte";
  import ToolField from "./ToolField.svelte";
  import ToolOutcome, { type Outcome } from "./ToolOutcome.svelte";

  let { id, tool }: { id: string; tool: ToolInfo } = $props();
  let texts = $state<string[]>([]);
  /** The arguments as JSON, while the user prefers that to the fields. */
  let json = $state<string>();
  /** Problems are pointed out only once the user has tried to run. */
  let tried = $state(false);
  let outcome = $state.raw<Outcome>();
  /** What the host knows the call in flight by. Random, since a call can outlive the page that made it. */
  let inFlight = $state<string>();
  let area: HTMLElement | null;

  const words = $derived(t().tools);
  const fields = $derived(fieldsOf(tool.parameters));
  const filled = $derived(argumentsOf(fields, texts));

  async function call(args: Record<string, unknown>) {
    const started = performance.now();
    const run = (inFlight = crypto.getRandomValues(new Uint32Array(2)).join("-"));
    const ending = await windowRequest("tryTool", {
      run,
      call: { ghost_id: id, tool: tool.name, args },
    }).then(
      ({ result }) => ({ result }),
      (error) => ({ failure: failureOf(error) }),
    );
    inFlight = undefined;
    outcome = { ms: Math.round(performance.now() - started), ...ending };
    await tick();
    area?.lastElementChild?.scrollIntoView({ block: "nearest" });
  }

  async function submit() {
    outcome = undefined;
    tried = true;
    if (json !== undefined) {
      const args = read({ kind: "json" }, json);
      if (!isObject(args)) return words.notAnObject;
      await call(args);
    } else if (filled.problems.size === 0) {
      await call(filled.args);
    } else {
      await tick();
      area?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
    }
  }

  function cancel(run: string) {
    // Cancel is about to go, and would take the focus with it.
    area?.querySelector<HTMLElement>("button.primary")?.focus();
    return attempt(() => windowRequest("cancelTool", { run }));
  }

  const swap = () => (json = json === undefined ? JSON.stringify(filled.args, null, 2) : undefined);
</script>

<div class="stack" style:--gap="12px" bind:this={area}>
  <Form {submit}>
    {#snippet children(busy)}
      {#if json === undefined}
        {#each fields as field, index (field.name)}
          <ToolField
            {field}
            problem={tried ? filled.problems.get(field) : undefined}
            bind:text={() => texts[index] ?? "", (text) => (texts[index] = text)}
          />
        {/each}
      {:else}
        <textarea class="field json" rows="6" aria-label={words.json} bind:value={json}></textarea>
      {/if}
      <div class="row wrap" style:--gap="4px 12px">
        <!-- Not disabled while it runs, which would drop the focus. -->
        <button
          class="button primary"
          aria-label={t().common.named(busy ? words.running : words.run, tool.name)}
          aria-disabled={busy}
        >
          <Play />{busy ? words.running : words.run}
        </button>
        {#if inFlight}
          <button
            type="button"
            class="button"
            aria-label={t().common.named(t().common.cancel, tool.name)}
            onclick={() => inFlight && cancel(inFlight)}
          >
            {t().common.cancel}
          </button>
        {/if}
        <p class="note muted small">{words.forReal}</p>
        <button type="button" class="link small" onclick={swap}>
          {json === undefined ? words.useJson : words.useForm}
        </button>
      </div>
    {/snippet}
  </Form>
  <ToolOutcome {outcome} />
</div>

<style>
  .note {
    flex: auto;
  }
</style>
