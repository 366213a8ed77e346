<script lang="ts">
  import type { Badge } from "../lib/api/generated/Badge";
  import { t } from "../lib/i18n/index.svelte";

  let { badge }: { badge: Badge | null | undefined } = $props();
</script>

{#if badge}<span role="img" aria-label={t().plugins.unread} title={badge.summary}></span>{/if}

<style>
  span {
    flex: none;
    width: 7px;
    height: 7px;
    border-radius: 50%;
    background: var(--dot, var(--accent-cta-bg));
  }

  :global(.primary) > span {
    --dot: currentColor;
  }
</style>
