<script lang="ts">
  import { Folder, Plus, Trash2 } from "@lucide/svelte";
  import AccessSelect from "../../components/AccessSelect.svelte";
  import Callout from "../../components/Callout.svelte";
  import GuardedButton from "../../components/GuardedButton.svelte";
  import NodeInUse from "../../components/NodeInUse.svelte";
  import Section from "../../components/Section.svelte";
  import Switch from "../../components/Switch.svelte";
  import type { PluginDetail } from "../../lib/api/generated/PluginDetail";
  import type { WorkerInfo } from "../../lib/api/generated/WorkerInfo";
  import { t } from "../../lib/i18n/index.svelte";
  import { permissionSentence } from "../../lib/i18n/permissions";
  import { FULL_ACCESS } from "../../lib/names";
  import { setGranted } from "../../lib/state/actions";
  import { navigation } from "../../lib/state/navigation.svelte";
  import { withChosenFolder } from "../../lib/state/upkeep";

  let { plugin, worker }: { plugin: PluginDetail; worker: WorkerInfo } = $props();
  const uid = $props.id();
  let access = $state<"read" | "write">("read");

  const words = $derived(t().worker);
  const { node, needs, fullAccess, withheld, missingPrograms, log } = $derived(worker);
  const sandboxed = $derived(!fullAccess && !node.sandboxFault);
  const folders = $derived(
    plugin.permissions.filter(
      ({ kind, granted }) => granted && (kind === "node-read-path" || kind === "node-write-path"),
    ),
  );

  const addFolder = () => withChosenFolder((path) => setGranted(plugin, `node:path:${access}:${path}`, true));
</script>

<Section title={words.title} hint={sandboxed ? words.sandboxed : fullAccess ? words.unconfined : undefined}>
  {#if node.sandboxFault}
    <Callout tone="warning">
      <p>{words.noSandbox}</p>
      <p>{node.sandboxFault}</p>
    </Callout>
  {/if}
  {#if needs || node.fault}
    <Callout tone="warning">
      <p>{needs ? words.needs(needs.module, needs.version) : t().node.none}</p>
      <div>
        <button class="button" onclick={() => navigation.showSection("settings", "node")}>
          {words.chooseNode}
        </button>
      </div>
    </Callout>
  {/if}
  {#if sandboxed && withheld.length > 0}
    <Callout tone="warning">
      <p><strong>{words.withheld}</strong></p>
      <!-- The worker decides what is listed, so any change to the list arms the buttons anew. -->
      {#key withheld.map(({ key }) => key).join("\n")}
        {#each withheld as permission, index (permission.key)}
          <div class="row">
            <p class="grow" id="{uid}-{index}">{permissionSentence(permission)}</p>
            <GuardedButton
              class="button compact"
              aria-describedby="{uid}-{index}"
              onclick={() => setGranted(plugin, permission.key, true)}
            >
              {t().common.allow}
            </GuardedButton>
          </div>
        {/each}
      {/key}
    </Callout>
  {/if}
  {#if sandboxed && missingPrograms.length > 0}
    <Callout tone="warning"><p>{words.missing(missingPrograms)}</p></Callout>
  {/if}
  <div class="card">
    <div class="item row">
      <NodeInUse {node} />
      <span class={["badge", { good: worker.running }]}>
        {worker.running ? words.running : words.stopped}
      </span>
    </div>
    {#if sandboxed}
      <div class="item stack">
        <div class="row wrap">
          <div style:flex="1 1 160px">
            <p>{words.folders}</p>
            {#if folders.length === 0}<p class="muted small">{words.noFolders}</p>{/if}
          </div>
          <AccessSelect bind:access />
          <button class="button" onclick={addFolder}><Plus />{words.addFolder}</button>
        </div>
        {#each folders as { key, kind, facts } (key)}
          <div class="row">
            <Folder color="var(--text-secondary)" />
            <code class="grow">{facts.path}</code>
            <span class="badge">{kind === "node-write-path" ? words.write : words.read}</span>
            <button
              class="button icon"
              aria-label={t().common.named(t().common.remove, facts.path ?? "")}
              onclick={() => setGranted(plugin, key, false)}
            >
              <Trash2 />
            </button>
          </div>
        {/each}
      </div>
    {/if}
    <div class="item row">
      <div class="grow">
        <p>{words.fullAccess}</p>
        <p class="muted small">{words.fullAccessHint}</p>
      </div>
      <Switch
        label={words.fullAccess}
        on={fullAccess}
        onchange={(on) => setGranted(plugin, FULL_ACCESS, on)}
      />
    </div>
    {#if log.length > 0}
      <details class="item">
        <summary>{words.log}</summary>
        <textarea class="field json" readonly rows="8" aria-label={words.log} value={log.join("\n")}
        ></textarea>
      </details>
    {/if}
  </div>
</Section>

<style>
  textarea {
    display: block;
    width: 100%;
    margin-top: 8px;
  }
</style>
