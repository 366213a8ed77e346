<script lang="ts">
  import Choice from "../components/Choice.svelte";
  import Form from "../components/Form.svelte";
  import ListenerSwitch from "../components/ListenerSwitch.svelte";
  import Screen from "../components/Screen.svelte";
  import Section from "../components/Section.svelte";
  import ServerEntry from "../components/ServerEntry.svelte";
  import type { AgentMode } from "../lib/api/generated/AgentMode";
  import type { McpServerEntry } from "../lib/api/generated/McpServerEntry";
  import type { Role } from "../lib/api/generated/Role";
  import { request } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { host } from "../lib/state/host.svelte";
  import { notices } from "../lib/state/notices.svelte";
  import AgentRow from "./agents/AgentRow.svelte";
  import Clients from "./agents/Clients.svelte";
  import Folders from "./agents/Folders.svelte";
  import Skills from "./agents/Skills.svelte";

  let { server }: { server: McpServerEntry } = $props();
  let newName = $state("");
  let newMode = $state<AgentMode>("ask");
  let newRole = $state<Role>("user");
  const words = $derived(t().agents);

  async function add() {
    const name = newName.trim();
    // The host would replace that agent's token, and so cut it off.
    if (host.agents.some((agent) => agent.name === name)) return words.taken(name);
    notices.show({
      kind: "agent-added",
      registration: await request("addAgent", { name, mode: newMode, role: newRole }),
    });
    newName = "";
  }
</script>

<Screen title={t().nav.agents} lead={words.lead}>
  <Clients />
  <Section title={words.named} hint={words.namedHint}>
    <ul class="card">
      {#each host.agents as agent (agent.name)}
        <AgentRow {agent} />
      {/each}
      <li class="item">
        <Form submit={add}>
          {#snippet children(busy)}
            <div class="row wrap">
              <input
                class="field grow"
                aria-label={words.name}
                placeholder={words.name}
                bind:value={newName}
              />
              <Choice label={words.mode} names={words.modes} bind:value={newMode} />
              <Choice label={t().access.role} names={t().access.roles} bind:value={newRole} />
              <button class="button primary" disabled={busy || !newName.trim()}>{words.add}</button>
            </div>
            <p class="muted small">{words.modeHints[newMode]} {t().access.roleHints[newRole]}</p>
          {/snippet}
        </Form>
      </li>
    </ul>
  </Section>
  <Folders />
  <Section title={t().access.other} hint={words.connectHint}><ServerEntry {server} /></Section>
  <ListenerSwitch />
  <Skills />
</Screen>

<style>
  input {
    flex-basis: 120px;
  }
</style>
