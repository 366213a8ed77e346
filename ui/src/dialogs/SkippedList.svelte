<script lang="ts">
  import Section from "../components/Section.svelte";
  import type { Skipped } from "../lib/api/generated/Skipped";
  import { t } from "../lib/i18n/index.svelte";

  let { skipped }: { skipped: Skipped[] } = $props();
</script>

{#if skipped.length > 0}
  <Section title={t().batch.skipped}>
    <ul class="card">
      {#each skipped as plugin (plugin)}
        <li class="item">
          <code>{plugin.id}</code>
          <p class="muted">{plugin.message}</p>
        </li>
      {/each}
    </ul>
  </Section>
{/if}
