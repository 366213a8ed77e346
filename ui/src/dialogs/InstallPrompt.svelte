<script lang="ts">
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";
  import Callout from "../components/Callout.svelte";
  import GuardedButton from "../components/GuardedButton.svelte";
  import Limitations from "../components/Limitations.svelte";
  import PermissionGroups from "../components/PermissionGroups.svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import Section from "../components/Section.svelte";
  import Signature from "../components/Signature.svelte";
  import TrustBadge from "../components/TrustBadge.svelte";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { Review } from "../lib/api/generated/Review";
  import { t } from "../lib/i18n/index.svelte";
  import { permissionSentence } from "../lib/i18n/permissions";
  import Dialog from "./Dialog.svelte";

  let { review, askedBy, answer }: { review: Review; askedBy: string; answer: (answer: Answer) => void } =
    $props();
  const denied = new SvelteSet(untrack(() => review.denied));
  let acknowledged = $state(false);

  const words = $derived(t().install);
  const { name, version, author, installed } = $derived(review);
  const subtitle = $derived(
    [
      installed ? words.versions(installed.version, version) : words.version(version),
      review.trust === "bundled" ? t().trust.levels.bundled : author ? words.by(author) : words.noAuthor,
      ...(review.market ? [t().markets.from(review.market.name)] : []),
    ].join(" · "),
  );
</script>

<Dialog
  title={installed ? words.updateTitle(name) : words.installTitle(name)}
  {subtitle}
  size="wide"
  onclose={() => answer("cancel")}
>
  {#snippet icon()}<PluginIcon {name} src={review.icon} size={44} />{/snippet}

  {#if review.replacingFolder}
    <Callout tone="error">
      <p><strong>{t().authors.replacing.title}</strong> {t().authors.replacing.body}</p>
      <p><code>{review.replacingFolder}</code></p>
    </Callout>
  {:else if review.signerChanged || review.market?.changesSource}
    <Callout tone="error">
      <p><strong>{t().trust.signerChanged}</strong> {t().trust.signerChangedBody}</p>
    </Callout>
  {/if}
  {#if review.trust === "unverified"}
    <Callout tone="warning">
      <p><strong>{words.unverified}</strong> {words.unverifiedBody}</p>
      {#if review.signature.publisherSigned}<p><Signature signature={review.signature} /></p>{/if}
    </Callout>
  {:else if review.trust !== "bundled"}
    <p><TrustBadge trust={review.trust} /> <Signature signature={review.signature} /></p>
  {/if}
  {#if review.description && !installed}<p class="clamped">{review.description}</p>{/if}
  {#if review.permissions.length > 0}
    <Section title={installed ? words.gains : words.asks} hint={words.refusable}>
      <PermissionGroups
        permissions={review.permissions}
        granted={({ key }) => !denied.has(key)}
        onchange={(key, granted) => (granted ? denied.delete(key) : denied.add(key))}
      />
    </Section>
  {:else if installed}
    <p>{words.noGains}</p>
  {/if}
  {#if review.removed.length > 0}
    <Section title={words.removed}>
      <ul class="card muted">
        {#each review.removed as permission (permission.key)}
          <li class="item">{permissionSentence(permission)}</li>
        {/each}
      </ul>
    </Section>
  {/if}
  <Limitations limitations={review.limitations} />
  {#if review.tools.length > 0 && !installed}
    <Section title={words.tools}><code class="muted">{review.tools.join(", ")}</code></Section>
  {/if}

  {#snippet pinned()}
    {#if review.reservedId}
      <label class="row">
        <input type="checkbox" required bind:checked={acknowledged} />{words.reserved(review.id)}
      </label>
    {/if}
  {/snippet}
  {#snippet buttons()}
    <p class="grow muted small one-line">{askedBy}</p>
    <button class="button" onclick={() => answer("cancel")}>{t().common.cancel}</button>
    <GuardedButton
      disabled={review.reservedId && !acknowledged}
      onclick={() => answer({ install: { deny: [...denied], allowReservedId: acknowledged } })}
    >
      {installed ? words.update : words.install}
    </GuardedButton>
  {/snippet}
</Dialog>
