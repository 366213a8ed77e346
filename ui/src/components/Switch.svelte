<script lang="ts">
  let { label, on, onchange }: { label: string; on: boolean; onchange: (on: boolean) => void } = $props();
</script>

<button role="switch" aria-checked={on} aria-label={label} onclick={() => onchange(!on)}></button>

<style>
  button {
    position: relative;
    flex: none;
    width: 32px;
    height: 18px;
    border-radius: 9px;
    background: var(--border-strong);
  }

  button::before {
    content: "";
    position: absolute;
    top: 2px;
    left: 2px;
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: white;
    transition: left var(--motion-fast);
  }

  [aria-checked="true"] {
    background: var(--accent-cta-bg);
  }

  [aria-checked="true"]::before {
    left: 16px;
  }
</style>
