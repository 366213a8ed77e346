<!-- @component A plugin's own question. Its words and buttons stay in a labelled box, where no host prompt has any. -->
<script lang="ts">
  import GuardedButton from "../components/GuardedButton.svelte";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import type { Question } from "../lib/api/generated/Question";
  import { t } from "../lib/i18n/index.svelte";
  import PluginDialog from "./PluginDialog.svelte";

  interface Props {
    question: Extract<Question, { kind: "confirm" }>;
    plugin: PluginName;
    answer: (answer: Answer) => void;
  }

  let { question, plugin, answer }: Props = $props();
  const words = $derived(t().prompts);
</script>

<PluginDialog
  {plugin}
  title={words.confirm(plugin.name)}
  subtitle={words.pluginsWords}
  onclose={() => answer("cancel")}
>
  <div class="quoted stack">
    <blockquote>{question.body}</blockquote>
    <div class="row wrap">
      <button class="button" onclick={() => answer("cancel")}>{question.cancelText ?? t().tools.no}</button>
      <GuardedButton class={["button", { danger: question.danger }]} onclick={() => answer("confirm")}>
        {question.confirmText ?? t().tools.yes}
      </GuardedButton>
    </div>
  </div>
  {#snippet buttons()}
    <p class="grow muted small">{words.confirmGrantsNothing}</p>
    <!-- The plugin can put any label on its own buttons. This one always means no. -->
    <button class="button" onclick={() => answer("cancel")}>{t().common.dismiss}</button>
  {/snippet}
</PluginDialog>

<style>
  .quoted {
    --gap: 14px;
    min-height: 0;
    padding: 14px;
    border: 1px dashed var(--border-strong);
    border-radius: 10px;
    background: var(--surface-hover);
  }

  blockquote {
    overflow-y: auto;
    white-space: pre-line;
  }

  .row {
    flex: none;
    justify-content: flex-end;
  }
</style>
