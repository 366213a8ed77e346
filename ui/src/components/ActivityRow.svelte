<script lang="ts">
  import { Ban, Globe, SlidersHorizontal, Wrench } from "@lucide/svelte";
  import { categoryOf, type Line } from "../lib/activity";
  import type { AuditEvent } from "../lib/api/generated/AuditEvent";
  import { t } from "../lib/i18n/index.svelte";
  import { dateAndTime } from "../lib/i18n/time";
  import RowIcon from "./RowIcon.svelte";

  const ICONS = { calls: Wrench, network: Globe, blocked: Ban, changes: SlidersHorizontal };

  interface Props {
    entry: AuditEvent;
    name: string;
    line: Line;
    /** Given for a block that a grant would lift. */
    onallow: (() => void) | undefined;
    /** The pointer came onto the Allow button, or left it. */
    onaim: (aiming: boolean) => void;
  }

  let { entry, name, line, onallow, onaim }: Props = $props();
  const uid = $props.id();
</script>

<li class="item row">
  <RowIcon
    icon={ICONS[categoryOf(entry)]}
    color={line.trouble ? "var(--error-fg)" : "var(--text-tertiary)"}
  />
  <div class="grow" id={uid}>
    <p>{line.sentence}</p>
    <p class="muted small">{[name, ...line.details].filter(Boolean).join(" · ")}</p>
  </div>
  {#if onallow}
    <button
      class="button compact"
      aria-describedby={uid}
      onpointerenter={() => onaim(true)}
      onpointerleave={() => onaim(false)}
      onclick={onallow}
    >
      {t().common.allow}
    </button>
  {/if}
  <time class="muted small">{dateAndTime(entry.time)}</time>
</li>

<style>
  time {
    flex: none;
    font-variant-numeric: tabular-nums;
  }

  @container (width < 520px) {
    li {
      flex-wrap: wrap;
      row-gap: 0;
    }

    time {
      width: 100%;
      padding-left: 28px;
    }
  }
</style>
