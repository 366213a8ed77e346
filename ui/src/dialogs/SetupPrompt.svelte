<script lang="ts">
  import Callout from "../components/Callout.svelte";
  import FailureText from "../components/FailureText.svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import Credential from "../credentials/Credential.svelte";
  import KeychainGate from "../credentials/KeychainGate.svelte";
  import SettingsWay from "../credentials/SettingsWay.svelte";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { iconUrl } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { openGroups } from "../lib/setup";
  import { host } from "../lib/state/host.svelte";
  import { WatchedPlugin } from "../lib/state/watch.svelte";
  import PageSlot from "../pages/PageSlot.svelte";
  import Dialog from "./Dialog.svelte";

  interface Props {
    plugin: PluginName;
    intro: string | null;
    askedBy: string;
    oncancel: () => void;
  }

  let { plugin, intro, askedBy, oncancel }: Props = $props();
  const watched = new WatchedPlugin(() => plugin.id);
  let pageChosen = $state(false);

  const words = $derived(t().prompts);
  const detail = $derived(watched.detail);
  const groups = $derived(detail ? openGroups(detail) : []);
  const hasFields = $derived(groups.flat().some(({ credential }) => credential));
  const onPage = $derived(
    Boolean(detail?.hasSettingsPage) && (pageChosen || (groups.length > 0 && !hasFields)),
  );
</script>

<Dialog
  title={words.setup(plugin.name)}
  subtitle={askedBy}
  size={onPage ? "page" : "wide"}
  onclose={oncancel}
>
  {#snippet icon()}<PluginIcon name={plugin.name} src={detail ? iconUrl(detail) : null} size={40} />{/snippet}

  {#if intro}
    <blockquote class={{ clamped: onPage }}>
      <span class="muted">{words.setupIntro}</span> “{intro}”
    </blockquote>
  {/if}
  {#if watched.failure}
    <Callout tone="error"><FailureText failure={watched.failure} /></Callout>
  {:else if detail && onPage}
    <p class="one-line" style:flex="none">
      {words.stillNeeded(groups.map((ways) => ways.map(({ item }) => item.label)))}
    </p>
    <div class="framed fill"><PageSlot plugin={detail} surface="settings" /></div>
  {:else if detail}
    {#if hasFields}<KeychainGate />{/if}
    {#each groups as ways (ways[0]?.item.ref)}
      <ul class="card">
        {#each ways as { item, credential, onSettingsPage }, index (item.ref)}
          <li class="item stack">
            {#if index > 0}<span class="or badge">{t().credentials.or}</span>{/if}
            {#if credential && host.canKeepSecrets}
              <Credential plugin={detail} {credential} />
              {#if onSettingsPage}
                <div>
                  <button class="link small" onclick={() => (pageChosen = true)}>
                    {t().credentials.openSettings}
                  </button>
                </div>
              {/if}
            {:else if onSettingsPage}
              <SettingsWay {item} onopen={() => (pageChosen = true)} />
            {:else}
              <strong class="muted">{item.label}</strong>
            {/if}
          </li>
        {/each}
      </ul>
    {/each}
  {/if}

  {#snippet buttons()}
    <p class="grow muted small">{words.setupBody}</p>
    {#if onPage && hasFields}
      <button class="button" onclick={() => (pageChosen = false)}>{words.back}</button>
    {/if}
    <button class="button" onclick={oncancel}>{t().common.cancel}</button>
  {/snippet}
</Dialog>

<style>
  blockquote {
    flex: none;
    padding-left: 12px;
    border-left: 3px solid var(--border-strong);
  }

  li {
    position: relative;
    padding-block: 14px;
  }

  .or {
    position: absolute;
    top: -10px;
    align-self: center;
  }
</style>
