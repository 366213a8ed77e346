<script lang="ts">
  import type { NodeStatus } from "../lib/api/generated/NodeStatus";
  import { t } from "../lib/i18n/index.svelte";

  let { node }: { node: NodeStatus } = $props();
</script>

<div class="grow">
  <p>{node.version ? t().node.version(node.version) : t().node.none}</p>
  <p class="small" style:color="var(--{node.fault ? 'error-fg' : 'text-secondary'})">
    {node.fault ?? node.path}
  </p>
</div>
