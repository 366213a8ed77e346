<script lang="ts" generics="Id extends string">
  interface Props {
    label: string;
    tabs: { id: Id; title: string }[];
    selected: Id;
    onselect: (id: Id) => void;
  }

  let { label, tabs, selected, onselect }: Props = $props();

  function move(event: KeyboardEvent & { currentTarget: HTMLElement }, from: number) {
    const to = { ArrowLeft: from - 1, ArrowRight: (from + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const tab = [...(event.currentTarget.parentElement?.querySelectorAll("button") ?? [])].at(to);
    tab?.focus();
    tab?.click();
  }
</script>

<div role="tablist" aria-label={label}>
  {#each tabs as { id, title }, index (id)}
    <button
      class="one-line"
      role="tab"
      aria-selected={id === selected}
      tabindex={id === selected ? 0 : -1}
      onclick={() => onselect(id)}
      onkeydown={(event) => move(event, index)}
    >
      {title}
    </button>
  {/each}
</div>

<style>
  div {
    display: flex;
    gap: clamp(12px, 3cqw, 20px);
    overflow-x: auto;
  }

  div::-webkit-scrollbar {
    height: 4px;
  }

  button {
    flex: none;
    max-width: 140px;
    height: 38px;
    border-block: 2px solid transparent;
    color: var(--text-secondary);
    font-weight: 500;
    outline-offset: -2px;
  }

  button:hover,
  [aria-selected="true"] {
    color: var(--text-primary);
  }

  [aria-selected="true"] {
    border-bottom-color: var(--accent-cta-bg);
  }
</style>
