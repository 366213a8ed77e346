<script lang="ts">
  import Form from "../../components/Form.svelte";
  import Section from "../../components/Section.svelte";
  import { request } from "../../lib/api/host";
  import { t } from "../../lib/i18n/index.svelte";
  import { Loaded } from "../../lib/state/loaded.svelte";
  import { askToSwitchProfile } from "../../lib/state/upkeep";

  const profiles = new Loaded(() => request("profiles"));
  let newName = $state("");
  const words = $derived(t().profiles);

  async function create() {
    const name = newName.trim();
    if (profiles.value?.all.includes(name)) return words.taken(name);
    askToSwitchProfile(name);
  }
</script>

<Section id="profiles" title={words.title} hint={words.hint}>
  <ul class="card">
    {#each profiles.value?.all ?? [] as name (name)}
      <li class="item row">
        <strong class="grow">{name}</strong>
        {#if name === profiles.value?.current}
          <span class="badge good">{words.current}</span>
        {:else}
          <button
            class="button compact"
            aria-label={words.switchTo(name)}
            onclick={() => askToSwitchProfile(name)}
          >
            {words.switch}
          </button>
        {/if}
      </li>
    {/each}
    <li class="item">
      <Form submit={create}>
        <div class="row wrap">
          <input class="field" aria-label={words.name} placeholder={words.name} bind:value={newName} />
          <button class="button" disabled={!newName.trim()}>{words.create}</button>
        </div>
      </Form>
    </li>
  </ul>
</Section>
