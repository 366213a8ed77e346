<script lang="ts">
  import type { AgentMode } from "../lib/api/generated/AgentMode";
  import { t } from "../lib/i18n/index.svelte";

  let { label, mode = $bindable() }: { label: string; mode: AgentMode } = $props();
</script>

<select class="field" aria-label={label} bind:value={mode}>
  {#each Object.entries(t().agents.modes) as [value, name] (value)}
    <option {value}>{name}</option>
  {/each}
</select>
