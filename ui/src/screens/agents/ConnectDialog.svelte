<script lang="ts">
  import { untrack } from "svelte";
  import Callout from "../../components/Callout.svelte";
  import Choice from "../../components/Choice.svelte";
  import Dialog from "../../dialogs/Dialog.svelte";
  import { access, CLIENT_NAMES } from "../../lib/api/access";
  import type { Agent } from "../../lib/api/generated/Agent";
  import type { ConnectPreview } from "../../lib/api/generated/ConnectPreview";
  import { t } from "../../lib/i18n/index.svelte";
  import { attempt, notices } from "../../lib/state/notices.svelte";

  let { preview, agent, onclose }: { preview: ConnectPreview; agent?: Agent; onclose: () => void } = $props();
  let mode = $state(untrack(() => agent?.mode ?? "ask"));
  let role = $state(untrack(() => agent?.role ?? "user"));
  const words = $derived(t().access);

  async function connect() {
    const { client, file } = preview;
    const [name, connection] = [CLIENT_NAMES[client], { client, file, mode, role }];
    onclose();
    if (await attempt(() => access.connect(connection), t().common.failedFor(name))) {
      notices.toast(t().access.connectedToast(name));
    }
  }
</script>

<Dialog title={words.connectTitle(CLIENT_NAMES[preview.client])} size="wide" {onclose}>
  <div>
    <p>{words.changes[preview.change]}</p>
    <code>{preview.file}</code>
  </div>
  <div class="card" role="group" aria-label={words.preview}><pre>{preview.entry}</pre></div>
  {#if preview.becomesPrivate}<Callout tone="warning">{words.becomesPrivate}</Callout>{/if}
  {#snippet pinned()}
    <div class="row wrap">
      <Choice label={t().agents.mode} names={t().agents.modes} bind:value={mode} />
      <Choice label={words.role} names={t().access.roles} bind:value={role} />
    </div>
    <p class="muted small">{t().agents.modeHints[mode]} {words.roleHints[role]}</p>
  {/snippet}
  {#snippet buttons()}
    <button class="button" onclick={onclose}>{t().common.cancel}</button>
    <button class="button primary" onclick={connect}>{words.connect}</button>
  {/snippet}
</Dialog>

<style>
  .card {
    flex: none;
    padding: 10px 14px;
  }

  pre {
    color: var(--text-secondary-mid);
    line-height: 1.45;
    white-space: pre-wrap;
  }
</style>
