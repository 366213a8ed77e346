<script lang="ts">
  import { t } from "../lib/i18n/index.svelte";

  let { access = $bindable() }: { access: "read" | "write" } = $props();
</script>

<select class="field" aria-label={t().worker.access} bind:value={access}>
  <option value="read">{t().worker.read}</option>
  <option value="write">{t().worker.write}</option>
</select>
