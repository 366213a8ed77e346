<script lang="ts">
  import { CircleAlert } from "@lucide/svelte";
  import FailureText from "../components/FailureText.svelte";
  import ServerEntry from "../components/ServerEntry.svelte";
  import KeychainGate from "../credentials/KeychainGate.svelte";
  import { t } from "../lib/i18n/index.svelte";
  import { attempt, type Notice, notices } from "../lib/state/notices.svelte";
  import BatchOutcome from "./BatchOutcome.svelte";
  import Dialog from "./Dialog.svelte";
  import Media from "./Media.svelte";

  let { notice }: { notice: Notice } = $props();
  let ticked = $state(false);
  const onclose = () => notices.close(notice);

  function destroy(run: (ticked: boolean) => Promise<unknown>) {
    void attempt(() => run(ticked));
    onclose();
  }
</script>

{#snippet close()}
  <button class="button" onclick={onclose}>{t().common.close}</button>
{/snippet}

{#if notice.kind === "failure"}
  <Dialog
    title={notice.title}
    size={notice.failure.faults?.length ? "wide" : "narrow"}
    {onclose}
    buttons={close}
  >
    {#snippet icon()}<CircleAlert color="var(--error-fg)" style="width: 20px; height: 20px" />{/snippet}
    <FailureText failure={notice.failure} />
  </Dialog>
{:else if notice.kind === "destroy"}
  <Dialog title={notice.title} {onclose}>
    {#each notice.consequences as consequence (consequence)}<p>{consequence}</p>{/each}
    {#if notice.option}<label class="row">
        <input type="checkbox" bind:checked={ticked} />{notice.option}
      </label>{/if}
    {#snippet buttons()}
      <button class="button" onclick={onclose}>{t().common.cancel}</button>
      <button class={["button", notice.harmless ? "primary" : "danger"]} onclick={() => destroy(notice.run)}>
        {notice.button}
      </button>
    {/snippet}
  </Dialog>
{:else if notice.kind === "agent-added"}
  <Dialog title={t().agents.addedTitle(notice.registration.name)} size="wide" {onclose}>
    <p>{t().agents.addedBody}</p>
    <ServerEntry server={notice.registration.server} />
    {#snippet buttons()}<button class="button primary" onclick={onclose}>{t().common.done}</button>{/snippet}
  </Dialog>
{:else if notice.kind === "batch"}
  <Dialog title={t().batch[notice.of].done} size="wide" {onclose} buttons={close}>
    <BatchOutcome batch={notice.batch} />
  </Dialog>
{:else if notice.kind === "keychain"}
  <Dialog title={t().keychain.neededTitle(notice.plugin.name)} size="wide" {onclose} buttons={close}>
    <KeychainGate><p>{t().keychain.nowReady}</p></KeychainGate>
  </Dialog>
{:else}
  <Dialog title={t().pages.previewTitle(notice.plugin.name)} size="page" {onclose} buttons={close}>
    <Media plugin={notice.plugin} file={notice.file} />
  </Dialog>
{/if}
