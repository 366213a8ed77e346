<script lang="ts">
  import Section from "../../components/Section.svelte";
  import Credential from "../../credentials/Credential.svelte";
  import KeychainGate from "../../credentials/KeychainGate.svelte";
  import SettingsWay from "../../credentials/SettingsWay.svelte";
  import type { PluginDetail } from "../../lib/api/generated/PluginDetail";
  import { t } from "../../lib/i18n/index.svelte";
  import { openGroups } from "../../lib/setup";
  import { navigation } from "../../lib/state/navigation.svelte";

  let { plugin }: { plugin: PluginDetail } = $props();
  const groups = $derived(openGroups(plugin));
  const elsewhere = $derived(groups.flat().filter((way) => way.onSettingsPage && !way.credential));
  const needed = $derived(groups.map((ways) => ways.map(({ item }) => item.label)));
</script>

{#if plugin.credentials.length > 0 || groups.length > 0}
  <Section title={t().plugin.setup} hint={groups.length > 0 ? t().prompts.stillNeeded(needed) : undefined}>
    {#if plugin.credentials.length > 0}
      <KeychainGate>
        <ul class="card">
          {#each plugin.credentials as credential (`${credential.kind} ${credential.key}`)}
            <li class="item"><Credential {plugin} {credential} /></li>
          {/each}
        </ul>
      </KeychainGate>
    {/if}
    {#if elsewhere.length > 0}
      <ul class="card">
        {#each elsewhere as way (way)}
          <li class="item">
            <SettingsWay item={way.item} onopen={() => navigation.showPlugin(plugin.id, "settings")} />
          </li>
        {/each}
      </ul>
    {/if}
  </Section>
{/if}
