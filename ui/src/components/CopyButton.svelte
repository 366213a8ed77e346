<script lang="ts">
  import { Check, Copy } from "@lucide/svelte";
  import { t } from "../lib/i18n/index.svelte";
  import { attempt } from "../lib/state/notices.svelte";

  let { text }: { text: string } = $props();
  let copied = $state(false);

  async function copy() {
    copied = await attempt(() => navigator.clipboard.writeText(text));
  }
</script>

<button type="button" class="button compact" onclick={copy} onblur={() => (copied = false)}>
  {#if copied}<Check />{t().common.copied}{:else}<Copy />{t().common.copy}{/if}
</button>
