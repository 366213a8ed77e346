<script lang="ts">
  import Paged from "../../components/Paged.svelte";
  import Section from "../../components/Section.svelte";
  import type { FileChange } from "../../lib/api/generated/FileChange";
  import { t } from "../../lib/i18n/index.svelte";

  let { changes }: { changes: FileChange[] } = $props();
  const parts: Partial<Record<string, string>> = $derived(t().upkeep.parts);
  const kinds: Partial<Record<string, string>> = $derived(t().upkeep.changeKinds);
</script>

{#if changes.length > 0}
  <Section title={t().upkeep.changes}>
    <Paged items={changes} key={(change) => change}>
      {#snippet row({ part, path, kind })}
        <li class="item row">
          <p class="grow"><code>{path}</code> <span class="muted small">{parts[part] ?? part}</span></p>
          <span class="badge">{kinds[kind] ?? kind}</span>
        </li>
      {/snippet}
    </Paged>
  </Section>
{/if}
