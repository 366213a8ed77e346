<script lang="ts">
  import type { ToolInfo } from "../lib/api/generated/ToolInfo";
  import { t } from "../lib/i18n/index.svelte";
  import ToolForm from "./ToolForm.svelte";

  let { id, tool }: { id: string; tool: ToolInfo } = $props();
  let open = $state(false);
  /** Once made, the form keeps what was typed, and a call in flight, while it is folded away. */
  let made = $state(false);

  const label = $derived(open ? t().common.close : t().tools.try);
</script>

<li class="item stack">
  <div class="head row">
    <div class="grow">
      <code>{tool.name}</code>
      <!-- Descriptions are written for agents and can run to pages. -->
      <p class={["muted", open ? "whole" : "clamped"]}>{tool.description}</p>
    </div>
    <button
      class="button compact"
      aria-label={t().common.named(label, tool.name)}
      aria-expanded={open}
      onclick={() => ([open, made] = [!open, true])}
    >
      {label}
    </button>
  </div>
  {#if made}
    <div hidden={!open}><ToolForm {id} {tool} /></div>
  {/if}
</li>

<style>
  li,
  .head {
    --gap: 12px;
  }

  .head {
    align-items: start;
  }

  .whole {
    white-space: pre-wrap;
  }
</style>
