<script lang="ts">
  import type { PluginName } from "../lib/api/generated/PluginName";
  import { mediaUrl } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";

  let { plugin, file }: { plugin: PluginName; file: string } = $props();
  let failed = $state(false);

  const url = $derived(mediaUrl(plugin.id, file));
  const label = $derived(t().pages.previewTitle(plugin.name));
  const onerror = () => (failed = true);

  /** WebKit plays nothing from a custom scheme, but does from a blob. */
  function play(player: HTMLVideoElement) {
    const closed = new AbortController();
    fetch(url, { signal: closed.signal })
      .then((response) => response.blob())
      .then((blob) => (player.src = URL.createObjectURL(blob)), onerror);
    return () => {
      closed.abort();
      URL.revokeObjectURL(player.src);
    };
  }
</script>

{#if failed}
  <p class="muted" role="alert">{t().pages.previewFailed}</p>
{:else if /\.(png|jpe?g|gif|webp)$/i.test(file)}
  <img src={url} alt={label} {onerror} />
{:else}
  <video controls aria-label={label} {onerror} {@attach play}></video>
{/if}

<style>
  p {
    margin: auto;
  }

  img,
  video {
    flex: 1;
    min-height: 0;
    object-fit: scale-down;
  }
</style>
