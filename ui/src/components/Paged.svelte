<!-- @component The rows of a long list, drawn a screenful at a time as its end comes into view. -->
<script lang="ts" generics="Item">
  import { type Snippet, untrack } from "svelte";
  import { t } from "../lib/i18n/index.svelte";

  /** No row is shorter than this. */
  const ROW_HEIGHT = 60;

  interface Props {
    items: Item[];
    key: (item: Item) => unknown;
    row: Snippet<[Item]>;
    /** How much of the window's height is taken above the list, at least. */
    top?: number;
  }

  let { items, key, row, top = 0 }: Props = $props();
  const screenful = Math.ceil(innerHeight / ROW_HEIGHT);
  let count = $state(untrack(() => Math.ceil((innerHeight - top) / ROW_HEIGHT) + 1));

  function growWhenSeen(end: HTMLElement) {
    const observer = new IntersectionObserver((changes) => {
      if (changes.some(({ isIntersecting }) => isIntersecting)) count += screenful;
    });
    observer.observe(end);
    return () => observer.disconnect();
  }
</script>

<ul class="card">
  {#each items.slice(0, count) as item (key(item))}
    {@render row(item)}
  {:else}
    <li class="empty">{t().common.noMatch}</li>
  {/each}
  {#if items.length > count}
    <!-- A new one each time, since an end that stays in view is not reported again. -->
    {#key count}
      <li class="item" {@attach growWhenSeen}>
        <button class="link" onclick={() => (count += screenful)}>{t().common.more}</button>
      </li>
    {/key}
  {/if}
</ul>
