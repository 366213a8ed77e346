<!-- @component Every prompt that is a plain yes or no about one thing. -->
<script lang="ts">
  import GuardedButton from "../components/GuardedButton.svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import type { Question } from "../lib/api/generated/Question";
  import { iconUrl } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { permissionSentence } from "../lib/i18n/permissions";
  import { host } from "../lib/state/host.svelte";
  import { printable } from "../lib/text";
  import Dialog from "./Dialog.svelte";

  interface Props {
    question: Exclude<Question, { kind: "install" | "setup" }>;
    plugin: PluginName | null;
    askedBy: string;
    answer: (answer: Answer) => void;
  }

  interface Wording {
    title: string;
    body: string;
    /** The hosts, paths or link in question, exactly. */
    subjects?: string[];
    confirm?: string;
  }

  let { question, plugin, askedBy, answer }: Props = $props();

  const summary = $derived(plugin && host.plugin(plugin.id));
  const wording = $derived.by((): Wording => {
    const words = t().prompts;
    const name = plugin?.name ?? "";
    switch (question.kind) {
      case "enable":
        return { title: words.enable(name), body: words.enableBody, confirm: t().plugins.turnOn };
      case "grant":
        return { title: words.grant(name), body: permissionSentence(question.permission) };
      case "add-agent": {
        const { modes, modeHints } = t().agents;
        const body = words.addAgentBody(modes[question.mode], modeHints[question.mode]);
        return { title: words.addAgent(question.name), body };
      }
      case "reach-host":
        return { title: words.reachHost(name), body: words.reachHostBody, subjects: [question.host] };
      case "private-address":
        return {
          title: words.privateAddress(name),
          body: words.privateAddressBody,
          subjects: [question.host],
        };
      case "add-connection": {
        const body = words.addConnectionBody(question.label);
        return { title: words.addConnection(name), body, subjects: [question.host] };
      }
      case "hand-over":
        return {
          title: words.handOver[question.what](name),
          body: words.handOverBody,
          subjects: question.paths,
        };
      case "open-link":
        return {
          title: words.openLink(name),
          body: words.openLinkBody,
          subjects: [question.url],
          confirm: words.openLinkButton,
        };
    }
  });
</script>

<Dialog title={wording.title} subtitle={askedBy} onclose={() => answer("cancel")}>
  {#snippet icon()}
    {#if summary}<PluginIcon name={summary.name} src={iconUrl(summary)} size={40} />{/if}
  {/snippet}
  <p>{wording.body}</p>
  {#if wording.subjects}
    <ul class="card">
      {#each wording.subjects as subject, index (index)}
        <li class="item"><code>{printable(subject)}</code></li>
      {/each}
    </ul>
  {/if}
  {#snippet buttons()}
    {#if question.kind === "reach-host"}
      <GuardedButton class="button" style="margin-right: auto" onclick={() => answer("anyHost")}>
        {t().pages.allowAnyHost}
      </GuardedButton>
    {/if}
    <button class="button" onclick={() => answer("cancel")}>{t().common.cancel}</button>
    <GuardedButton onclick={() => answer("confirm")}>{wording.confirm ?? t().common.allow}</GuardedButton>
  {/snippet}
</Dialog>
