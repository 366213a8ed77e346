<script lang="ts">
  import { ShieldCheck } from "@lucide/svelte";
  import Screen from "../components/Screen.svelte";
  import Section from "../components/Section.svelte";
  import KeychainGate from "../credentials/KeychainGate.svelte";
  import type { WindowState } from "../lib/api/generated/WindowState";
  import { t } from "../lib/i18n/index.svelte";
  import { host } from "../lib/state/host.svelte";
  import { setPreferences } from "../lib/state/sync";

  let { window }: { window: WindowState } = $props();
  const { preferences, version } = $derived(window);
  const words = $derived(t().settings);
</script>

<Screen title={t().nav.settings}>
  <div class="card">
    <div class="item row">
      <span class="grow">{words.language}</span>
      <select
        class="field"
        aria-label={words.language}
        bind:value={() => preferences.language, (language) => setPreferences({ ...preferences, language })}
      >
        <option value={null}>{words.systemLanguage}</option>
        <option value="en">English</option>
        <option value="zh-CN">简体中文</option>
        <option value="ja">{words.pluginsOnly("日本語")}</option>
        <option value="ko">{words.pluginsOnly("한국어")}</option>
      </select>
    </div>
    <div class="item row">
      <span class="grow">{words.appearance}</span>
      <select
        class="field"
        aria-label={words.appearance}
        bind:value={
          () => preferences.appearance, (appearance) => setPreferences({ ...preferences, appearance })
        }
      >
        {#each Object.entries(words.appearances) as [value, name] (value)}
          <option {value}>{name}</option>
        {/each}
      </select>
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
  <Section title={t().plugin.about}>
    <div class="card">
      <p class="item row">
        <span class="grow">{words.version}</span><span class="muted">Alcove {version}</span>
      </p>
    </div>
  </Section>
</Screen>

<style>
  select {
    width: 170px;
  }
</style>
