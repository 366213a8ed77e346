<script lang="ts">
  import { t } from "../lib/i18n/index.svelte";
  import type { Field, Problem } from "../lib/schema";
  import { printable } from "../lib/text";

  let { field, problem, text = $bindable() }: { field: Field; problem?: Problem; text: string } = $props();
  const uid = $props.id();

  const words = $derived(t().tools);
  const { reading, list, required, fallback } = $derived(field);
  const hint = $derived(
    [
      field.description,
      list && words.onePerLine,
      list && reading.kind === "choice" && words.choices(printable(reading.options.map(String).join(", "))),
      reading.kind === "json" && words.asJson,
      fallback !== undefined && words.fallback(nameOf(fallback)),
    ]
      .filter(Boolean)
      .join(" "),
  );
  const attributes = $derived({
    id: uid,
    class: ["field", { json: reading.kind === "json" }],
    "aria-required": required,
    "aria-invalid": Boolean(problem),
    "aria-describedby": `${uid}-notes`,
  });

  function nameOf(value: unknown) {
    if (typeof value === "boolean") return value ? words.yes : words.no;
    return printable(value && typeof value === "string" ? value : JSON.stringify(value));
  }
</script>

<div class="entry">
  <div class="row">
    <label for={uid}>{field.label}</label>
    {#if required}<span class="badge" aria-hidden="true">{words.required}</span>{/if}
  </div>
  {#if list || reading.kind === "json"}
    <textarea {...attributes} rows="3" bind:value={text}></textarea>
  {:else if reading.kind === "choice"}
    <select {...attributes} bind:value={text}>
      <option value="">{words.unset}</option>
      {#each reading.options as option, index (index)}
        <option value={JSON.stringify(option)}>{nameOf(option)}</option>
      {/each}
    </select>
  {:else}
    <input {...attributes} bind:value={text} />
  {/if}
  <div id="{uid}-notes" class="small">
    {#if problem}<p class="problem">{words.problems[problem]}</p>{/if}
    {#if hint}<p class="muted">{hint}</p>{/if}
  </div>
</div>

<style>
  .entry {
    display: grid;
    gap: 3px;
    margin-bottom: 2px;
  }

  label {
    font-weight: 500;
  }

  select {
    width: 100%;
    overflow: hidden;
  }

  .problem {
    color: var(--error-fg);
  }
</style>
