<!-- @component Who signed a package, in words. -->
<script lang="ts">
  import type { TrustRecord } from "../lib/api/generated/TrustRecord";
  import { t } from "../lib/i18n/index.svelte";
  import { printable } from "../lib/text";

  let { signature }: { signature: TrustRecord } = $props();
  const words = $derived(t().trust);
  const name = $derived(printable(signature.publisherName ?? ""));
</script>

{#if !signature.publisherSigned}
  {words.unsigned}
{:else}
  {signature.level === "unverified" ? words.unknownSigner(name) : words.signedBy(name)}
  {#if signature.reviewed}{words.reviewedBy(printable(signature.reviewerName ?? ""))}{/if}
{/if}
