<!-- @component Finds any plugin or action. The focus stays in the field, which drives the list. -->
<script lang="ts">
  import { Search } from "@lucide/svelte";
  import { onMount } from "svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import { iconUrl } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { isComposing } from "../lib/keys";
  import { allCommands, type Command } from "../lib/state/commands";
  import { createLayer, showModal } from "../lib/state/layers.svelte";
  import { navigation } from "../lib/state/navigation.svelte";
  import { ranked } from "../lib/text";

  const SHOWN = 40;

  const uid = $props.id();
  const layer = createLayer();
  let dialog: HTMLDialogElement;
  let input: HTMLInputElement;
  let query = $state("");
  let chosen = $state(0);

  const words = $derived(t().search);
  const commands = $derived(allCommands());
  const found = $derived(ranked(query, commands));
  const shown = $derived(found.slice(0, SHOWN));
  const active = $derived(Math.min(chosen, shown.length - 1));

  onMount(() => showModal(dialog, input, layer));

  const close = () => (navigation.searching = false);

  function run(command: Command) {
    close();
    command.run();
  }

  function choose(index: number) {
    chosen = index;
    document.getElementById(`${uid}-${index}`)?.scrollIntoView({ block: "nearest" });
  }

  function onkeydown(event: KeyboardEvent) {
    const command = shown[active];
    if (!command || isComposing(event)) return;
    if (event.key === "Enter") run(command);
    else if (event.key === "ArrowDown") choose((active + 1) % shown.length);
    else if (event.key === "ArrowUp") choose((active || shown.length) - 1);
    else return;
    event.preventDefault();
  }
</script>

<dialog
  aria-label={words.title}
  bind:this={dialog}
  onclose={close}
  onclick={(event) => event.target === dialog && close()}
>
  <div class="query row">
    <Search color="var(--text-secondary)" />
    <input
      class="grow"
      role="combobox"
      autocomplete="off"
      spellcheck="false"
      aria-label={words.title}
      aria-autocomplete="list"
      aria-controls={uid}
      aria-expanded={shown.length > 0}
      aria-activedescendant={active < 0 ? undefined : `${uid}-${active}`}
      placeholder={words.title}
      bind:this={input}
      bind:value={query}
      oninput={() => choose(0)}
      {onkeydown}
    />
  </div>
  <div id={uid} role="listbox" aria-label={words.results} hidden={shown.length === 0}>
    {#each shown as command, index (command)}
      {const Icon = $derived(command.icon)}
      <button
        id="{uid}-{index}"
        class="row"
        role="option"
        tabindex="-1"
        aria-selected={index === active}
        onpointermove={({ movementX, movementY }) => (movementX || movementY) && (chosen = index)}
        onclick={() => run(command)}
      >
        {#if "revision" in Icon}
          <PluginIcon name={Icon.name} src={iconUrl(Icon)} size={16} />
        {:else}
          <Icon color="var(--text-secondary)" />
        {/if}
        <span class="grow one-line">{command.title}</span>
        <span class="hint small one-line">{command.hint}</span>
      </button>
    {/each}
  </div>
  <footer class="row muted small">
    <p class="grow" role="status">{words.found(shown.length, found.length)}</p>
    <p>{words.keys}</p>
  </footer>
</dialog>

<style>
  dialog {
    width: 560px;
    max-height: min(440px, 76vh);
    margin-top: 12vh;
  }

  .query {
    --gap: 10px;
    padding: 0 16px;
    border-bottom: 1px solid var(--border-default);
  }

  input {
    height: 46px;
    padding: 0;
    border: 0;
    outline: none;
    background: none;
    font-size: 14px;
  }

  [role="listbox"] {
    padding: 6px;
    overflow-y: auto;
    scroll-padding: 6px;
    border-bottom: 1px solid var(--border-default);
  }

  button {
    --gap: 10px;
    width: 100%;
    height: 34px;
    padding: 0 10px;
    border-radius: 7px;
  }

  [aria-selected="true"] {
    background: var(--surface-chip);
  }

  .hint {
    max-width: 40%;
    color: var(--text-secondary-mid);
  }

  footer {
    padding: 8px 16px;
    background: var(--surface-elevated);
  }
</style>
