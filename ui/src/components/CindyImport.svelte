<!-- @component Cindy's accounts on this computer. With `always`, also when there are none. -->
<script lang="ts">
  import { request } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { Loaded } from "../lib/state/loaded.svelte";
  import { importFromCindy, withChosenFolder } from "../lib/state/upkeep";
  import { printable } from "../lib/text";
  import Section from "./Section.svelte";

  let { always = false }: { always?: boolean } = $props();
  const uid = $props.id();
  // Nobody asked for this search, so a folder that cannot be read is no cause for a dialog. Choosing it says why.
  const accounts = new Loaded(() => request("cindyAccounts").catch(() => []));
  const words = $derived(t().batch);
</script>

{#if always || accounts.value?.length}
  <Section id="cindy" title={words.cindy} hint={words.cindyHint}>
    <ul class="card">
      {#each accounts.value ?? [] as { folder, owner, local, plugins }, index (index)}
        <li class="item row">
          <div class="grow" id="{uid}-{index}">
            <strong>{words.found(plugins.length)}</strong>
            <p class="muted small one-line">
              {printable(
                [local ? words.local : owner && words.account(owner), folder].filter(Boolean).join(" · "),
              )}
            </p>
          </div>
          <button
            class="button compact"
            aria-label={words.cindy}
            aria-describedby="{uid}-{index}"
            onclick={() => importFromCindy(folder, owner ?? "")}
          >
            {words.import.confirm}
          </button>
        </li>
      {/each}
      {#if always}
        <li class="item row">
          <p class="grow muted">{words.notFound}</p>
          <button
            class="button compact"
            onclick={() => withChosenFolder((folder) => importFromCindy(folder, null))}
          >
            {t().common.chooseFolder}
          </button>
        </li>
      {/if}
    </ul>
  </Section>
{/if}
