<script lang="ts">
  import Callout from "../components/Callout.svelte";
  import FailureText from "../components/FailureText.svelte";
  import Credential from "../credentials/Credential.svelte";
  import KeychainGate from "../credentials/KeychainGate.svelte";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { t } from "../lib/i18n/index.svelte";
  import { WatchedPlugin } from "../lib/state/watch.svelte";
  import PluginDialog from "./PluginDialog.svelte";

  interface Props {
    key: string;
    plugin: PluginName;
    askedBy: string;
    answer: (answer: Answer) => void;
  }

  let { key, plugin, askedBy, answer }: Props = $props();
  const watched = new WatchedPlugin(() => plugin.id);
  const detail = $derived(watched.detail);
  const credential = $derived(detail?.credentials.find((one) => one.kind === "secret" && one.key === key));
</script>

<PluginDialog
  {plugin}
  title={t().prompts.enterSecret(plugin.name)}
  subtitle={askedBy}
  size="wide"
  onclose={() => answer("cancel")}
>
  {#if watched.failure}
    <Callout tone="error"><FailureText failure={watched.failure} /></Callout>
  {:else if detail && credential}
    <KeychainGate>
      <div class="card">
        <div class="item"><Credential plugin={detail} {credential} onsaved={() => answer("confirm")} /></div>
      </div>
    </KeychainGate>
  {/if}
  {#snippet buttons()}
    <p class="grow muted small">{t().prompts.setupBody}</p>
    <button class="button" onclick={() => answer("cancel")}>{t().common.cancel}</button>
  {/snippet}
</PluginDialog>
