<script lang="ts">
  import { PackagePlus } from "@lucide/svelte";
  import { t } from "../lib/i18n/index.svelte";
</script>

<!-- A popover, to lie above any open dialog. -->
<div popover="manual" {@attach (target) => target.showPopover()}>
  <div class="target stack">
    <PackagePlus style="width: 40px; height: 40px" />
    <h1>{t().install.release}</h1>
    <p class="muted">{t().install.dropHint}</p>
  </div>
</div>

<style>
  [popover] {
    width: 100%;
    height: 100%;
    padding: 16px;
    border: 0;
    background: var(--surface);
  }

  .target {
    align-items: center;
    justify-content: center;
    height: 100%;
    border: 2px dashed var(--accent-cta-bg);
    border-radius: 16px;
    background: var(--accent-tint);
    color: var(--accent-soft);
  }
</style>
