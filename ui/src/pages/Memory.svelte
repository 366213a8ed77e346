<!-- @component Each running plugin's memory, read again for as long as it is in sight. -->
<script lang="ts">
  import { onMount } from "svelte";
  import type { PluginMemory } from "../lib/api/generated/PluginMemory";
  import { windowRequest } from "../lib/api/host";
  import { coalesce } from "../lib/coalesce";
  import { t } from "../lib/i18n/index.svelte";
  import { host } from "../lib/state/host.svelte";
  import { attempt } from "../lib/state/notices.svelte";

  const POLL_MS = 2000;
  const MIB = 2 ** 20;

  const uid = $props.id();
  let running = $state.raw<PluginMemory[]>();
  let section: HTMLElement;

  const poll = coalesce(async () => {
    const isVisible = !document.hidden && section.offsetParent !== null;
    if (isVisible) await attempt(async () => (running = await windowRequest("memory")));
  });

  onMount(() => {
    void poll();
    const timer = setInterval(poll, POLL_MS);
    return () => clearInterval(timer);
  });
</script>

<section class="row wrap small" aria-labelledby={uid} bind:this={section}>
  <span class="muted" id={uid}>{t().activity.memory}</span>
  {#each running ?? [] as { id, bytes } (id)}
    <p class="plugin row">
      <span class="one-line">{host.plugin(id)?.name ?? id}</span>
      <strong>{Math.ceil(bytes / MIB)} MiB</strong>
    </p>
  {:else}
    {#if running}<p class="plugin">{t().activity.noneRunning}</p>{/if}
  {/each}
</section>

<style>
  section {
    --gap: 6px 8px;
    min-height: 24px;
  }

  .plugin {
    --gap: 6px;
    max-width: 240px;
    padding: 2px 10px;
    border-radius: 12px;
    background: var(--surface-chip);
  }

  strong {
    flex: none;
    font-variant-numeric: tabular-nums;
  }
</style>
