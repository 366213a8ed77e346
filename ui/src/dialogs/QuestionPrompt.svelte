<!-- @component Every prompt that is a plain yes or no about one thing. -->
<script lang="ts">
  import Callout from "../components/Callout.svelte";
  import GuardedButton from "../components/GuardedButton.svelte";
  import { describeChange } from "../lib/access";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import type { Question } from "../lib/api/generated/Question";
  import { t } from "../lib/i18n/index.svelte";
  import { permissionSentence } from "../lib/i18n/permissions";
  import { FULL_ACCESS, SKILL_READERS } from "../lib/names";
  import { printable } from "../lib/text";
  import PluginDialog from "./PluginDialog.svelte";

  interface Props {
    question: Exclude<
      Question,
      { kind: "install" | "setup" | "recover" | "import" | "task" | "confirm" | "pick" | "enter-secret" }
    >;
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
    /** The label of a button that allows every host. */
    anyHost?: string | false;
    /** Makes it a warning, and follows the body. */
    danger?: string;
  }

  let { question, plugin, askedBy, answer }: Props = $props();

  const wording = $derived.by((): Wording => {
    const words = t().prompts;
    const name = plugin?.name ?? "";
    switch (question.kind) {
      case "enable":
        return { title: words.enable(name), body: words.enableBody, confirm: t().plugins.turnOn };
      case "grant": {
        const body = permissionSentence(question.permission);
        if (question.permission.key !== FULL_ACCESS) return { title: words.grant(name), body };
        const { fullAccessTitle, fullAccessWarning, fullAccessButton } = t().worker;
        return { title: fullAccessTitle(name), body, danger: fullAccessWarning, confirm: fullAccessButton };
      }
      case "add-agent": {
        const { modes, modeHints } = t().agents;
        const body = words.addAgentBody(modes[question.mode], modeHints[question.mode]);
        const { roleHints, writesTo } = t().access;
        return {
          title: words.addAgent(question.name),
          body: [body, roleHints[question.role], question.file ? writesTo : ""].join(" "),
          subjects: question.file ? [question.file] : undefined,
        };
      }
      case "change-agent": {
        const body = question.changes.map((change) => printable(describeChange(change, t()))).join(" ");
        return { title: t().access.ask(question.name), body };
      }
      case "enable-in-folder":
        return {
          title: t().access.askFolder(name),
          body: t().access.askFolderBody,
          subjects: [question.folder],
        };
      case "reach-host":
        return {
          title: words.reachHost(name),
          body: words.reachHostBody,
          subjects: [question.host],
          anyHost: t().pages.allowAnyHost,
        };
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
          body: question.what === "workdir" ? words.workdirBody : words.handOverBody,
          subjects: question.paths,
        };
      case "plugin-folder":
        return { ...t().authors.folder, subjects: [question.path] };
      case "worker-host": {
        const local = question.host === "127.0.0.1";
        return {
          title: words.workerHost(name),
          body: local ? words.workerLocalBody : words.workerHostBody,
          subjects: [`${question.host}:${question.port}`],
          anyHost: !local && words.anyPublicHost,
        };
      }
      case "worker-sign-in": {
        const { url, userCode } = question;
        return {
          title: words.signIn(name),
          body: userCode ? words.signInCode : words.openLinkBody,
          subjects: userCode ? [url, userCode] : [url],
          confirm: words.openLinkButton,
        };
      }
      case "trust-key": {
        const { trust } = t();
        return {
          title: trust.ask(printable(question.signer.name)),
          body: question.reviewer ? trust.askReviewer : trust.askPublisher,
          subjects: [question.signer.publicKey],
          confirm: trust.add,
        };
      }
      case "set-model": {
        const { kind, url, model, hasKey } = question.endpoint;
        const { ask, askBody, askKey, askButton } = t().models;
        const body = hasKey ? `${askBody} ${askKey}` : askBody;
        return { title: ask[kind], body, subjects: [url, model], confirm: askButton };
      }
      case "listen": {
        const { ask, askBody, confirm } = t().listener;
        return {
          title: ask,
          body: askBody,
          subjects: [`127.0.0.1${question.port ? `:${question.port}` : ""}`],
          confirm,
        };
      }
      case "add-market": {
        const { ask, askManaged, askBody: body, managedWarning: danger, add } = t().markets;
        const subjects = [question.source];
        return question.managed
          ? { title: askManaged, body, danger, subjects }
          : { title: ask, body, subjects, confirm: add };
      }
      case "switch-profile": {
        const { profiles } = t();
        return { title: profiles.ask(question.name), body: profiles.askBody, confirm: profiles.switch };
      }
      case "link-skills":
        return {
          title: t().skills.ask(SKILL_READERS[question.agent]),
          body: t().skills.askBody,
          subjects: [question.folder],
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

<PluginDialog {plugin} title={wording.title} subtitle={askedBy} onclose={() => answer("cancel")}>
  {#if wording.danger}
    <Callout tone="error">
      <p><strong>{wording.body}</strong></p>
      <p>{wording.danger}</p>
    </Callout>
  {:else}<p>{wording.body}</p>{/if}
  {#if wording.subjects}
    <ul class="card">
      {#each wording.subjects as subject, index (index)}
        <li class="item"><code>{printable(subject)}</code></li>
      {/each}
    </ul>
  {/if}
  {#snippet buttons()}
    {#if wording.anyHost}
      <GuardedButton class="button" style="margin-right: auto" onclick={() => answer("anyHost")}>
        {wording.anyHost}
      </GuardedButton>
    {/if}
    <button class="button" onclick={() => answer("cancel")}>{t().common.cancel}</button>
    <GuardedButton
      class={["button", wording.danger ? "danger" : "primary"]}
      onclick={() => answer("confirm")}
    >
      {wording.confirm ?? t().common.allow}
    </GuardedButton>
  {/snippet}
</PluginDialog>
