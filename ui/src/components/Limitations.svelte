<script lang="ts">
  import type { Limitation } from "../lib/api/generated/Limitation";
  import { t } from "../lib/i18n/index.svelte";
  import { limitationSentence } from "../lib/i18n/permissions";
  import Section from "./Section.svelte";

  let { limitations }: { limitations: Limitation[] } = $props();
</script>

{#if limitations.length > 0}
  <Section title={t().plugin.limitations}>
    <ul class="card">
      {#each limitations as limitation (limitation)}
        <li class="item">{limitationSentence(limitation)}</li>
      {/each}
    </ul>
  </Section>
{/if}
