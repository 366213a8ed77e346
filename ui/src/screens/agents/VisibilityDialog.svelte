<script lang="ts">
  import { ChevronDown, ChevronRight } from "@lucide/svelte";
  import Paged from "../../components/Paged.svelte";
  import Switch from "../../components/Switch.svelte";
  import Dialog from "../../dialogs/Dialog.svelte";
  import { hiddenTools, shows } from "../../lib/access";
  import type { Agent } from "../../lib/api/generated/Agent";
  import { t } from "../../lib/i18n/index.svelte";
  import { host } from "../../lib/state/host.svelte";
  import { matches } from "../../lib/text";
  import { change, titleOf } from "./actions";
  import ToolSwitches from "./ToolSwitches.svelte";

  let { agent, onclose }: { agent: Agent; onclose: () => void } = $props();
  let filter = $state("");
  let opened = $state<string>();
  const words = $derived(t().access);
  const plugins = $derived(
    (host.plugins ?? []).filter(({ id, name, state }) => state !== "unreadable" && matches(filter, name, id)),
  );
  const isFiltered = $derived(filter.trim() !== "");

  const setListed = (visible: boolean) =>
    isFiltered
      ? change(agent, ...plugins.map(({ id }) => ({ plugin: { id, visible } })))
      : change(agent, { everyPlugin: visible });
</script>

<Dialog title={words.pluginsOf(titleOf(agent))} subtitle={words.pluginsHint} size="wide" {onclose}>
  <div class="row">
    <input
      class="field grow"
      type="search"
      aria-label={t().common.filter}
      placeholder={t().common.filter}
      bind:value={filter}
    />
    <button class="button" onclick={() => setListed(true)}>
      {isFiltered ? words.showThese : words.showAll}
    </button>
    <button class="button" onclick={() => setListed(false)}>
      {isFiltered ? words.hideThese : words.hideAll}
    </button>
  </div>
  <div>
    <Paged items={plugins} key={({ id }) => id}>
      {#snippet row({ id, name })}
        {const visible = $derived(shows(agent.visibility, id))}
        {const hidden = $derived(hiddenTools(agent.visibility, id).length)}
        {const open = $derived(visible && opened === id)}
        <li class="item stack">
          <div class="row">
            <div class="grow">
              <p class={["one-line", { muted: !visible }]}>{name}</p>
              <p class="muted small">{visible && hidden > 0 ? `${id} · ${words.toolsHidden(hidden)}` : id}</p>
            </div>
            <button
              class="button compact"
              disabled={!visible}
              aria-expanded={open}
              aria-label={t().common.named(words.tools, name)}
              onclick={() => (opened = open ? undefined : id)}
            >
              {#if open}<ChevronDown />{:else}<ChevronRight />{/if}{words.tools}
            </button>
            <Switch
              label={name}
              on={visible}
              onchange={(visible) => change(agent, { plugin: { id, visible } })}
            />
          </div>
          {#if open}<ToolSwitches {agent} {id} />{/if}
        </li>
      {/snippet}
    </Paged>
  </div>
  {#snippet pinned()}
    <div class="row">
      <p class="grow">{words.later}</p>
      <Switch
        label={words.later}
        on={!agent.visibility.hidesOthers}
        onchange={(newPlugins) => change(agent, { newPlugins })}
      />
    </div>
  {/snippet}
  {#snippet buttons()}<button class="button primary" onclick={onclose}>{t().common.done}</button>{/snippet}
</Dialog>
