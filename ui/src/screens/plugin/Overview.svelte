<script lang="ts">
  import Callout from "../../components/Callout.svelte";
  import FailureText from "../../components/FailureText.svelte";
  import Limitations from "../../components/Limitations.svelte";
  import Section from "../../components/Section.svelte";
  import Signature from "../../components/Signature.svelte";
  import Switch from "../../components/Switch.svelte";
  import TrustBadge from "../../components/TrustBadge.svelte";
  import type { Failure } from "../../lib/api/generated/Failure";
  import type { PluginDetail } from "../../lib/api/generated/PluginDetail";
  import type { PluginSummary } from "../../lib/api/generated/PluginSummary";
  import { language, t } from "../../lib/i18n/index.svelte";
  import { askToUninstall } from "../../lib/state/actions";
  import { isInSidebar, setInSidebar } from "../../lib/state/navigation.svelte";
  import { askToRollBack, troubleWith } from "../../lib/state/upkeep";
  import PluginTaskSetup from "../../tasks/PluginTaskSetup.svelte";
  import Tool from "../../tools/Tool.svelte";
  import Changes from "./Changes.svelte";
  import Setup from "./Setup.svelte";
  import Worker from "./Worker.svelte";

  let { plugin, detail, failure }: { plugin: PluginSummary; detail?: PluginDetail; failure?: Failure } =
    $props();
  const words = $derived(t().plugin);
  const trouble = $derived(troubleWith(plugin));
</script>

{#if trouble}
  <Callout tone={plugin.state === "locked" || plugin.state === "update-needs-ok" ? "warning" : "error"}>
    <p>{trouble.explanation}</p>
    <div><button class="button" onclick={trouble.fix}>{trouble.label}</button></div>
  </Callout>
{:else if failure}
  <Callout tone="error"><FailureText {failure} /></Callout>
{/if}
{#if plugin.description}<p>{plugin.description}</p>{/if}

{#if detail && plugin.state !== "unreadable"}
  <Changes changes={detail.changes} />
  <!-- It would only repeat the warning above. -->
  {#if plugin.state !== "locked"}<Setup plugin={detail} />{/if}
  {#if detail.worker}<Worker plugin={detail} worker={detail.worker} />{/if}
  {#if plugin.mainView}
    {const label = $derived(words.inSidebar(plugin.mainView.title))}
    <div class="card">
      <div class="item row">
        <p class="grow">{label}</p>
        <Switch {label} on={isInSidebar(plugin)} onchange={(on) => setInSidebar(plugin, on)} />
      </div>
    </div>
  {/if}
  <PluginTaskSetup id={plugin.id} />
  <Limitations limitations={detail.limitations} />
  {#if detail.tools.length > 0}
    <Section title={words.tools}>
      <ul class="card">
        {#each detail.tools as tool (tool.name)}
          <Tool id={plugin.id} {tool} />
        {/each}
      </ul>
    </Section>
  {/if}
  <Section title={words.about}>
    <dl class="card">
      <dt>{words.version}</dt>
      <dd>{detail.version}</dd>
      <dt>{words.author}</dt>
      <dd>
        {detail.author ?? t().install.noAuthor}
        <TrustBadge trust={detail.trust} />
      </dd>
      {#if detail.trust !== "bundled"}
        <dt>{t().trust.signature}</dt>
        <dd>
          <Signature signature={detail.signature} />{#if detail.signature.publisherKeyId}<p>
              <code class="muted">{detail.signature.publisherKeyId}</code>
            </p>{/if}
        </dd>
      {/if}
      <dt>{t().upkeep.source}</dt>
      <dd>{detail.market ?? t().upkeep.sources[detail.source]}</dd>
      <dt>{words.installedAt}</dt>
      <dd>{new Date(detail.installedAt).toLocaleDateString(language(), { dateStyle: "long" })}</dd>
      <dt>{words.id}</dt>
      <dd><code>{detail.id}</code></dd>
      <dt>{words.digest}</dt>
      <dd><code class="muted">{detail.sha256}</code></dd>
    </dl>
  </Section>
{/if}
<div class="row">
  {#if detail?.canRollBack}<button class="button" onclick={() => askToRollBack(plugin)}>
      {t().upkeep.rollBack}
    </button>{/if}
  <button class="button danger" onclick={() => askToUninstall(plugin, detail?.library)}>
    {words.uninstall}
  </button>
</div>

<style>
  dl {
    display: grid;
    grid-template-columns: max-content 1fr;
    gap: 8px 24px;
    padding: 12px 14px;
  }

  dt {
    color: var(--text-secondary);
  }
</style>
