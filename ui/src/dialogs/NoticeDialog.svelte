<script lang="ts">
  import { CircleAlert } from "@lucide/svelte";
  import FailureText from "../components/FailureText.svelte";
  import ServerEntry from "../components/ServerEntry.svelte";
  import KeychainGate from "../credentials/KeychainGate.svelte";
  import { t } from "../lib/i18n/index.svelte";
  import { attempt, type Notice, notices } from "../lib/state/notices.svelte";
  import Dialog from "./Dialog.svelte";
  import Media from "./Media.svelte";

  let { notice }: { notice: Notice } = $props();
  const onclose = () => notices.close(notice);

  function destroy(run: () => Promise<unknown>) {
    onclose();
    void attempt(run);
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
    {#snippet buttons()}
      <button class="button" onclick={onclose}>{t().common.cancel}</button>
      <button class="button danger" onclick={() => destroy(notice.run)}>{notice.button}</button>
    {/snippet}
  </Dialog>
{:else if notice.kind === "agent-added"}
  <Dialog title={t().agents.addedTitle(notice.registration.name)} size="wide" {onclose}>
    <p>{t().agents.addedBody}</p>
    <ServerEntry server={notice.registration.server} />
    {#snippet buttons()}<button class="button primary" onclick={onclose}>{t().common.done}</button>{/snippet}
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
