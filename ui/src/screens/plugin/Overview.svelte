<script lang="ts">
  import Callout from "../../components/Callout.svelte";
  import FailureText from "../../components/FailureText.svelte";
  import Limitations from "../../components/Limitations.svelte";
  import Section from "../../components/Section.svelte";
  import Switch from "../../components/Switch.svelte";
  import type { Failure } from "../../lib/api/generated/Failure";
  import type { PluginDetail } from "../../lib/api/generated/PluginDetail";
  import type { PluginSummary } from "../../lib/api/generated/PluginSummary";
  import { language, t } from "../../lib/i18n/index.svelte";
  import { askToUninstall, chooseAndInstall, restart } from "../../lib/state/actions";
  import { isInSidebar, setInSidebar } from "../../lib/state/navigation.svelte";
  import Tool from "../../tools/Tool.svelte";
  import Setup from "./Setup.svelte";

  let { plugin, detail, failure }: { plugin: PluginSummary; detail?: PluginDetail; failure?: Failure } =
    $props();
  const words = $derived(t().plugin);
</script>

{#snippet trouble(explanation: string, fix: string, onclick: () => void)}
  <Callout tone="error">
    <p>{explanation}</p>
    <div><button class="button" {onclick}>{fix}</button></div>
  </Callout>
{/snippet}

{#if plugin.state === "unreadable"}
  {@render trouble(words.unreadable, t().plugins.reinstall, chooseAndInstall)}
{:else if plugin.state === "crashed"}
  {@render trouble(words.crashed, t().plugins.restart, () => restart(plugin))}
{:else if failure}
  <Callout tone="error"><FailureText {failure} /></Callout>
{/if}
{#if plugin.description}<p>{plugin.description}</p>{/if}

{#if detail}
  <Setup plugin={detail} />
  {#if plugin.mainView}
    {const label = $derived(words.inSidebar(plugin.mainView.title))}
    <div class="card">
      <div class="item row">
        <p class="grow">{label}</p>
        <Switch {label} on={isInSidebar(plugin)} onchange={(on) => setInSidebar(plugin, on)} />
      </div>
    </div>
  {/if}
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
        <span class="badge">{detail.trust === "bundled" ? t().install.bundled : words.unverified}</span>
      </dd>
      <dt>{words.installedAt}</dt>
      <dd>{new Date(detail.installedAt).toLocaleDateString(language(), { dateStyle: "long" })}</dd>
      <dt>{words.id}</dt>
      <dd><code>{detail.id}</code></dd>
      <dt>{words.digest}</dt>
      <dd><code class="muted">{detail.sha256}</code></dd>
    </dl>
  </Section>
{/if}
<div><button class="button danger" onclick={() => askToUninstall(plugin)}>{words.uninstall}</button></div>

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
