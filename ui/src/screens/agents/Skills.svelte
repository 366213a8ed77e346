<script lang="ts">
  import Callout from "../../components/Callout.svelte";
  import Section from "../../components/Section.svelte";
  import Switch from "../../components/Switch.svelte";
  import type { SkillReader } from "../../lib/api/generated/SkillReader";
  import { request } from "../../lib/api/host";
  import { t } from "../../lib/i18n/index.svelte";
  import { SKILL_READERS } from "../../lib/names";
  import { Loaded } from "../../lib/state/loaded.svelte";
  import { attempt } from "../../lib/state/notices.svelte";

  const folders = new Loaded(() => request("skillFolders"));
  let inTheWay = $state.raw<string[]>([]);
  const words = $derived(t().skills);

  async function link(agent: SkillReader, linked: boolean) {
    await attempt(async () => (inTheWay = await request("linkSkills", { agent, linked })));
    await folders.load();
  }
</script>

<Section id="skills" title={words.title} hint={words.hint}>
  <ul class="card">
    {#each folders.value ?? [] as { agent, folder, linked } (agent)}
      {const label = $derived(words.link(SKILL_READERS[agent]))}
      <li class="item row">
        <div class="grow">
          <p>{label}</p>
          <p class="muted small">{folder}</p>
        </div>
        <Switch {label} on={linked} onchange={(on) => link(agent, on)} />
      </li>
    {/each}
  </ul>
  {#if inTheWay.length > 0}
    <Callout tone="warning">
      <p>{words.inTheWay}</p>
      {#each inTheWay as path (path)}<code>{path}</code>{/each}
    </Callout>
  {/if}
</Section>
