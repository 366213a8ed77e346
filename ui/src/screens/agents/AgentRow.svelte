<script lang="ts">
  import { Trash2 } from "@lucide/svelte";
  import Choice from "../../components/Choice.svelte";
  import { hiddenTools, shows } from "../../lib/access";
  import type { Agent } from "../../lib/api/generated/Agent";
  import { t } from "../../lib/i18n/index.svelte";
  import { host } from "../../lib/state/host.svelte";
  import { askToRemove, change, titleOf } from "./actions";
  import VisibilityDialog from "./VisibilityDialog.svelte";

  let { agent }: { agent: Agent } = $props();
  let choosing = $state(false);
  const words = $derived(t().access);
  const name = $derived(titleOf(agent));

  const facts = $derived.by(() => {
    const all = host.plugins ?? [];
    const seen = all.filter(({ id }) => shows(agent.visibility, id));
    const hidden = seen.flatMap(({ id }) => hiddenTools(agent.visibility, id)).length;
    return [
      agent.client && agent.sessions === 0 ? words.idle : t().agents.connections(agent.sessions),
      seen.length === all.length && !agent.visibility.hidesOthers
        ? words.seesAll
        : words.sees(seen.length, all.length),
      ...(hidden > 0 ? [words.toolsHidden(hidden)] : []),
    ];
  });
</script>

<li class="item row wrap">
  <div class="grow">
    <strong>{name}</strong>
    <p class="muted small">{facts.join(" · ")}</p>
  </div>
  <div class="row">
    <Choice
      label={t().agents.modeOf(name)}
      names={t().agents.modes}
      bind:value={() => agent.mode, (mode) => change(agent, { mode })}
    />
    <Choice
      label={words.roleOf(name)}
      names={t().access.roles}
      bind:value={() => agent.role, (role) => change(agent, { role })}
    />
    <button class="button" aria-label={words.pluginsOf(name)} onclick={() => (choosing = true)}>
      {words.plugins}
    </button>
    <button
      class="button icon"
      aria-label={t().common.named(t().common.remove, name)}
      onclick={() => askToRemove(agent)}
    >
      <Trash2 />
    </button>
  </div>
  {#if choosing}<VisibilityDialog {agent} onclose={() => (choosing = false)} />{/if}
</li>

<style>
  .grow {
    flex-basis: 180px;
  }
</style>
