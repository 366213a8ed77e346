<script lang="ts">
  import { host } from "../lib/state/host.svelte";
  import { layers } from "../lib/state/layers.svelte";
  import { navigation } from "../lib/state/navigation.svelte";
  import { notices } from "../lib/state/notices.svelte";
  import NoticeDialog from "./NoticeDialog.svelte";
  import PromptDialog from "./PromptDialog.svelte";
  import Search from "./Search.svelte";

  // Setup can raise questions of its own, such as whether to add a connection: those open on top of it.
  const shownPrompts = $derived.by(() => {
    const prompts = host.window?.prompts ?? [];
    const question = prompts.find(({ question }) => question.kind !== "setup");
    return prompts.filter((prompt, index) => index === 0 || prompt === question);
  });

  function toggleSearch(event: KeyboardEvent) {
    if (event.key.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    navigation.searching = !navigation.searching && layers.dialogs.size === 0;
  }
</script>

<svelte:window onkeydown={toggleSearch} />

{#if navigation.searching}<Search />{/if}
{#each shownPrompts as prompt (prompt.id)}
  <PromptDialog {prompt} />
{/each}
{#each notices.dialogs.slice(0, 1) as notice (notice)}
  <NoticeDialog {notice} />
{/each}
