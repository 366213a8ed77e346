<script lang="ts">
  import { Trash2 } from "@lucide/svelte";
  import Form from "../components/Form.svelte";
  import ModeSelect from "../components/ModeSelect.svelte";
  import Screen from "../components/Screen.svelte";
  import Section from "../components/Section.svelte";
  import ServerEntry from "../components/ServerEntry.svelte";
  import type { AgentMode } from "../lib/api/generated/AgentMode";
  import type { McpServerEntry } from "../lib/api/generated/McpServerEntry";
  import { request, windowRequest } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { host } from "../lib/state/host.svelte";
  import { attempt, notices } from "../lib/state/notices.svelte";
  import Skills from "./Skills.svelte";

  let { server }: { server: McpServerEntry } = $props();
  let newName = $state("");
  let newMode = $state<AgentMode>("ask");
  const words = $derived(t().agents);

  async function add() {
    const name = newName.trim();
    // The host would replace that agent's token, and so cut it off.
    if (host.agents.some((agent) => agent.name === name)) return words.taken(name);
    notices.show({ kind: "agent-added", registration: await request("addAgent", { name, mode: newMode }) });
    newName = "";
  }

  async function setMode(name: string, mode: AgentMode) {
    await attempt(() => windowRequest("setAgentMode", { name, mode }), t().common.failedFor(name));
    await host.loadAgents();
  }

  function askToRemove(name: string) {
    notices.show({
      kind: "destroy",
      title: words.removeTitle(name),
      consequences: [words.removeLoses],
      button: t().common.remove,
      run: () => request("removeAgent", { name }).then(() => notices.toast(t().agents.removed(name))),
    });
  }
</script>

<Screen title={t().nav.agents} lead={words.lead}>
  <Section title={t().plugins.connect} hint={words.connectHint}><ServerEntry {server} /></Section>
  <Section title={words.named} hint={words.namedHint}>
    <ul class="card">
      {#each host.agents as agent (agent.name)}
        <li class="item row">
          <div class="grow">
            <strong>{agent.name}</strong>
            <p class="muted small">{words.connections(agent.sessions)}</p>
          </div>
          <ModeSelect
            label={words.modeOf(agent.name)}
            bind:mode={() => agent.mode, (mode) => setMode(agent.name, mode)}
          />
          <button
            class="button icon"
            aria-label={t().common.named(t().common.remove, agent.name)}
            onclick={() => askToRemove(agent.name)}
          >
            <Trash2 />
          </button>
        </li>
      {/each}
      <li class="item">
        <Form submit={add}>
          {#snippet children(busy)}
            <div class="row wrap">
              <input class="field" aria-label={words.name} placeholder={words.name} bind:value={newName} />
              <ModeSelect label={words.mode} bind:mode={newMode} />
              <button class="button primary" disabled={busy || !newName.trim()}>{words.add}</button>
            </div>
            <p class="muted small">{words.modeHints[newMode]}</p>
          {/snippet}
        </Form>
      </li>
    </ul>
  </Section>
  <Skills />
</Screen>
