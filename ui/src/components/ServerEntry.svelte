<script lang="ts">
  import { Check, Copy } from "@lucide/svelte";
  import type { McpServerEntry } from "../lib/api/generated/McpServerEntry";
  import { t } from "../lib/i18n/index.svelte";
  import { attempt } from "../lib/state/notices.svelte";

  let { server }: { server: McpServerEntry } = $props();
  let copied = $state(false);

  const text = $derived.by(() => {
    const env = Object.keys(server.env).length > 0 ? server.env : undefined;
    return JSON.stringify({ mcpServers: { alcove: { ...server, env } } }, null, 2);
  });

  async function copy() {
    copied = await attempt(() => navigator.clipboard.writeText(text));
  }
</script>

<div class="card" role="group" aria-label={t().agents.entry}>
  <button class="button compact" onclick={copy} onblur={() => (copied = false)}>
    {#if copied}<Check />{t().common.copied}{:else}<Copy />{t().common.copy}{/if}
  </button>
  <pre>{text}</pre>
</div>

<style>
  .card {
    padding: 10px 10px 10px 14px;
  }

  button {
    float: right;
  }

  pre {
    color: var(--text-secondary-mid);
    line-height: 1.45;
    white-space: pre-wrap;
  }
</style>
