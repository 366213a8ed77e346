<script lang="ts">
  import type { Trust } from "../lib/api/generated/Trust";
  import { t } from "../lib/i18n/index.svelte";

  let { trust }: { trust: Trust } = $props();
</script>

<span class="badge {trust === 'unverified' ? 'warning' : 'good'}">{t().trust.levels[trust]}</span>
