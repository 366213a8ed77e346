<!-- @component Restoring or importing several plugins with one answer. -->
<script lang="ts">
  import { SvelteSet } from "svelte/reactivity";
  import GuardedButton from "../components/GuardedButton.svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import TrustBadge from "../components/TrustBadge.svelte";
  import type { Answer } from "../lib/api/generated/Answer";
  import type { Question } from "../lib/api/generated/Question";
  import { t } from "../lib/i18n/index.svelte";
  import { permissionSentence } from "../lib/i18n/permissions";
  import Dialog from "./Dialog.svelte";
  import SkippedList from "./SkippedList.svelte";

  interface Props {
    question: Extract<Question, { kind: "recover" | "import" }>;
    askedBy: string;
    answer: (answer: Answer) => void;
  }

  let { question, askedBy, answer }: Props = $props();
  const left = new SvelteSet<string>();
  const words = $derived(t().batch[question.kind]);
  const chosen = $derived(question.plugins.map(({ id }) => id).filter((id) => !left.has(id)));
</script>

<Dialog title={words.title} subtitle={askedBy} size="wide" onclose={() => answer("cancel")}>
  <p>{words.body}</p>
  {#each question.plugins as { id, name, version, icon, trust, reservedId, permissions, denied } (id)}
    <div class="card">
      <div class="item stack">
        <div class="row">
          <label class="row grow">
            <input
              type="checkbox"
              aria-label={name}
              bind:checked={() => !left.has(id), (on) => (on ? left.delete(id) : left.add(id))}
            />
            <PluginIcon {name} src={icon} size={24} />
            <strong class="one-line">{name}</strong><span class="muted one-line">{version}</span>
          </label>
          <TrustBadge {trust} />
        </div>
        {#if reservedId}<p class="reserved small">{t().batch.reserved}</p>{/if}
        <ul class="muted small" aria-label={t().install.asks}>
          {#each permissions.filter(({ key }) => !denied.includes(key)) as permission (permission.key)}
            <li>{permissionSentence(permission)}</li>
          {/each}
        </ul>
      </div>
    </div>
  {/each}
  <SkippedList skipped={question.skipped} />
  {#snippet buttons()}
    <button class="button" onclick={() => answer("cancel")}>{t().common.cancel}</button>
    <GuardedButton disabled={chosen.length === 0} onclick={() => answer({ plugins: { chosen } })}>
      {words.confirm}
    </GuardedButton>
  {/snippet}
</Dialog>

<style>
  ul {
    padding-left: 38px;
    list-style: disc;
  }

  .reserved {
    padding-left: 23px;
    color: var(--warning-fg);
  }
</style>
