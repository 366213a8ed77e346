<script lang="ts">
  import Form from "../../components/Form.svelte";
  import NodeInUse from "../../components/NodeInUse.svelte";
  import Section from "../../components/Section.svelte";
  import { request, windowRequest } from "../../lib/api/host";
  import { t } from "../../lib/i18n/index.svelte";
  import { Loaded } from "../../lib/state/loaded.svelte";
  import { attempt } from "../../lib/state/notices.svelte";

  let { onchange }: { onchange: () => void } = $props();
  const node = new Loaded(() => request("node"));
  let typed = $state("");
  const words = $derived(t().node);

  async function use(path: string | null): Promise<undefined> {
    node.value = await windowRequest("setNode", { path });
    typed = "";
    onchange();
  }
</script>

<Section id="node" title={words.title} hint={words.hint}>
  <div class="card">
    {#if node.value}
      <div class="item row">
        <NodeInUse node={node.value} />
        {#if node.value.setting}
          <span class="badge">{words.chosen}</span>
          <button class="button compact" onclick={() => attempt(() => use(null))}>{words.reset}</button>
        {:else if node.value.path}
          <span class="badge">{words.automatic}</span>
        {/if}
      </div>
    {/if}
    <div class="item">
      <Form submit={() => use(typed.trim())}>
        {#snippet children(busy)}
          <div class="row wrap">
            <input class="field" aria-label={words.path} placeholder={words.path} bind:value={typed} />
            <button class="button" disabled={busy || !typed.trim()}>{words.use}</button>
          </div>
        {/snippet}
      </Form>
    </div>
  </div>
</Section>
