<!-- @component A prompt's frame, with the icon of the plugin that it is about. -->
<script lang="ts">
  import type { ComponentProps } from "svelte";
  import PluginIcon from "../components/PluginIcon.svelte";
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { iconUrl } from "../lib/api/host";
  import { host } from "../lib/state/host.svelte";
  import Dialog from "./Dialog.svelte";

  let { plugin, ...dialog }: { plugin: PluginName | null } & ComponentProps<typeof Dialog> = $props();
  const summary = $derived(plugin && host.plugin(plugin.id));
</script>

<Dialog {...dialog}>
  {#snippet icon()}
    {#if summary}<PluginIcon name={summary.name} src={iconUrl(summary)} size={40} />{/if}
  {/snippet}
</Dialog>
