<script lang="ts">
  import LinkRow from "../../components/LinkRow.svelte";
  import type { Listing } from "../../lib/api/generated/Listing";
  import { listingIconUrl } from "../../lib/api/markets";
  import { t } from "../../lib/i18n/index.svelte";
  import { markets } from "../../lib/state/markets.svelte";
  import { navigation } from "../../lib/state/navigation.svelte";
  import { actionFor, isRetired } from "./listing";

  let { listing, market, onopen }: { listing: Listing; market?: string; onopen: () => void } = $props();
  const words = $derived(t().markets);
  const { id, name, state: standing, limitations } = $derived(listing);
  const job = $derived(markets.installing.get(id));
  const action = $derived(actionFor(listing));
  const badge = $derived.by((): [text: string, tone: string] | undefined => {
    if (listing.needsConsent) return [t().plugins.states["update-needs-ok"], "warning"];
    if (listing.failure) return [words.updateFailed, "error"];
    if (standing !== "not-installed") return [words.states[standing], standing === "conflict" ? "" : "good"];
    if (isRetired(limitations)) return [words.cannotRun, "error"];
    return limitations.length > 0 ? [words.partly, ""] : undefined;
  });
</script>

{#snippet button(label: string, onclick: () => unknown, disabled = false)}
  <button class="button compact" aria-label={t().common.named(label, name)} {disabled} {onclick}>
    {label}
  </button>
{/snippet}

<LinkRow {name} icon={listingIconUrl(listing)} {onopen}>
  {#snippet badges()}
    {#if badge}<p class="badge {badge[1]}">{badge[0]}</p>{/if}
    {#if market}<p class="market muted small one-line">{market}</p>{/if}
  {/snippet}
  <p class="muted one-line">{listing.description}</p>
  {#snippet controls()}
    {#if job?.key === listing.key}
      <progress aria-label={words.progress(name)} max="100" {...job.percent && { value: job.percent }}
      ></progress>
      {@render button(t().common.cancel, () => markets.cancel(id))}
    {:else if action}
      {@render button(action, () => markets.install(listing), Boolean(job) || isRetired(limitations))}
    {:else}
      {@render button(words.show, () => navigation.showPlugin(id))}
    {/if}
  {/snippet}
</LinkRow>

<style>
  .market {
    flex: 1 1 0;
  }

  progress {
    width: 72px;
    accent-color: var(--accent-cta-bg);
  }
</style>
