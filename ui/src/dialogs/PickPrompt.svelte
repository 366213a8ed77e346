<script lang="ts">
  import AccessSelect from "../components/AccessSelect.svelte";
  import GuardedButton from "../components/GuardedButton.svelte";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import type { Question } from "../lib/api/generated/Question";
  import { t } from "../lib/i18n/index.svelte";
  import { withChosenFolder } from "../lib/state/upkeep";
  import PluginDialog from "./PluginDialog.svelte";

  interface Props {
    question: Extract<Question, { kind: "pick" }>;
    plugin: PluginName;
    askedBy: string;
    answer: (answer: Answer) => void;
  }

  let { question, plugin, askedBy, answer }: Props = $props();
  let access = $state<"read" | "write">("read");
  let choosing = $state(false);
  const words = $derived(t().prompts);

  async function choose() {
    choosing = true;
    await withChosenFolder((path) => answer({ folder: { path, writable: access === "write" } }));
    choosing = false;
  }
</script>

<PluginDialog {plugin} title={words.pick(plugin.name)} subtitle={askedBy} onclose={() => answer("cancel")}>
  {#if question.title}<p><span class="muted">{words.pluginSays}</span> “{question.title}”</p>{/if}
  <p>{question.forWorker ? words.pickLasts : words.pickOnce}</p>
  {#if question.forWorker}
    <div class="card">
      <div class="item row"><span class="grow">{t().worker.access}</span><AccessSelect bind:access /></div>
    </div>
  {/if}
  {#snippet buttons()}
    <button class="button" onclick={() => answer("cancel")}>{t().common.cancel}</button>
    <GuardedButton disabled={choosing} onclick={choose}>{t().common.chooseFolder}</GuardedButton>
  {/snippet}
</PluginDialog>
