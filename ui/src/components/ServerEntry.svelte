<script lang="ts">
  import type { McpServerEntry } from "../lib/api/generated/McpServerEntry";
  import { t } from "../lib/i18n/index.svelte";
  import CopyButton from "./CopyButton.svelte";

  let { server }: { server: McpServerEntry } = $props();

  const text = $derived.by(() => {
    const env = Object.keys(server.env).length > 0 ? server.env : undefined;
    return JSON.stringify({ mcpServers: { cindy: { ...server, env } } }, null, 2);
  });
</script>

<div class="card" role="group" aria-label={t().agents.entry}>
  <div class="copy"><CopyButton {text} /></div>
  <pre>{text}</pre>
</div>

<style>
  .card {
    padding: 10px 10px 10px 14px;
  }

  .copy {
    float: right;
  }

  pre {
    color: var(--text-secondary-mid);
    line-height: 1.45;
    white-space: pre-wrap;
  }
</style>
