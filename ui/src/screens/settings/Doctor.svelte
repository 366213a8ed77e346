<script lang="ts">
  import Section from "../../components/Section.svelte";
  import type { Check } from "../../lib/api/generated/Check";
  import { findingSentence } from "../../lib/i18n/doctor";
  import { t } from "../../lib/i18n/index.svelte";
  import type { Loaded } from "../../lib/state/loaded.svelte";
  import { notices } from "../../lib/state/notices.svelte";

  const TONES = { good: "good", limited: "warning", broken: "error" };

  let { checks }: { checks: Loaded<Check[]> } = $props();
  const words = $derived(t().doctor);

  async function checkAgain() {
    await notices.during(words.checking, checks.load());
    notices.toast(t().doctor.checked);
  }
</script>

<Section id="doctor" title={words.title}>
  <ul class="card">
    {#each checks.value ?? [] as check (check)}
      <li class="item row">
        <div class="grow">
          <p>{words.topics[check.topic]}</p>
          <p class="muted small">{findingSentence(check)}</p>
        </div>
        <span class="badge {TONES[check.health]}">{words.health[check.health]}</span>
      </li>
    {:else}
      <li class="item muted">{words.checking}</li>
    {/each}
  </ul>
  <div><button class="button" onclick={checkAgain}>{words.again}</button></div>
</Section>
