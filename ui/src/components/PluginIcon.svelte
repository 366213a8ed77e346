<script lang="ts">
  let { name, src, size }: { name: string; src: string | null; size: number } = $props();
  let broken = $state<string | null>(null);
</script>

<span aria-hidden="true" style:font-size="{size}px">
  {#if src && src !== broken}
    <img {src} alt="" loading="lazy" onerror={() => (broken = src)} />
  {:else}
    <b>{[...name][0]}</b>
  {/if}
</span>

<style>
  span {
    flex: none;
    width: 1em;
    height: 1em;
    overflow: hidden;
    border-radius: 24%;
  }

  img,
  b {
    display: grid;
    width: 100%;
    height: 100%;
  }

  img {
    object-fit: contain;
  }

  b {
    place-content: center;
    background: var(--surface-chip);
    color: var(--text-secondary-mid);
    font-size: max(10px, 0.44em);
    font-weight: 600;
    text-transform: uppercase;
  }
</style>
