<script lang="ts">
  import { ShieldCheck } from "@lucide/svelte";
  import Choice from "../components/Choice.svelte";
  import CindyImport from "../components/CindyImport.svelte";
  import Screen from "../components/Screen.svelte";
  import Section from "../components/Section.svelte";
  import KeychainGate from "../credentials/KeychainGate.svelte";
  import { request } from "../lib/api/host";
  import { languageChoices, t } from "../lib/i18n/index.svelte";
  import { host } from "../lib/state/host.svelte";
  import { Loaded } from "../lib/state/loaded.svelte";
  import { preferences } from "../lib/state/preferences.svelte";
  import { setPreferences } from "../lib/state/sync";
  import Doctor from "./settings/Doctor.svelte";
  import Models from "./settings/Models.svelte";
  import Node from "./settings/Node.svelte";
  import Profiles from "./settings/Profiles.svelte";
  import Publishers from "./settings/Publishers.svelte";

  let { version }: { version: string } = $props();
  const checks = new Loaded(() => request("doctor"));
  const words = $derived(t().settings);
</script>

<Screen title={t().nav.settings}>
  <div class="choices card">
    <div class="item row">
      <span class="grow">{words.language}</span>
      <select
        class="field"
        aria-label={words.language}
        bind:value={() => preferences.current.language, (language) => setPreferences({ language })}
      >
        {#each languageChoices() as [value, name] (value)}
          <option {value}>{name}</option>
        {/each}
      </select>
    </div>
    <div class="item row">
      <span class="grow">{words.appearance}</span>
      <Choice
        label={words.appearance}
        names={words.appearances}
        bind:value={() => preferences.current.appearance, (appearance) => preferences.change({ appearance })}
      />
    </div>
  </div>
  <Section title={words.secrets}>
    <KeychainGate>
      <div class="card">
        <p class="item row">
          <ShieldCheck color="var(--accent-soft)" />{host.keychain && t().keychain.states[host.keychain]}
        </p>
      </div>
    </KeychainGate>
  </Section>
  <Models />
  <Profiles />
  <Node onchange={checks.load} />
  <Publishers />
  <CindyImport always />
  <Doctor {checks} />
  <Section title={t().plugin.about}>
    <div class="card">
      <p class="item row">
        <span class="grow">{words.version}</span><span class="muted">Alcove {version}</span>
      </p>
    </div>
  </Section>
</Screen>

<style>
  .choices :global(select) {
    width: 170px;
  }
</style>
