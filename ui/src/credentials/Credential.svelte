<!-- @component The host's own form for one credential. What is typed here never reaches the plugin's pages. -->
<script lang="ts">
  import { Check, ExternalLink } from "@lucide/svelte";
  import Form from "../components/Form.svelte";
  import type { CredentialEntry } from "../lib/api/generated/CredentialEntry";
  import type { CredentialInfo } from "../lib/api/generated/CredentialInfo";
  import type { PluginDetail } from "../lib/api/generated/PluginDetail";
  import { failureOf, request, windowRequest } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { referenceTo } from "../lib/setup";
  import { host } from "../lib/state/host.svelte";
  import { attempt, notices } from "../lib/state/notices.svelte";

  let {
    plugin,
    credential,
    onsaved,
  }: { plugin: PluginDetail; credential: CredentialInfo; onsaved?: () => void } = $props();
  const uid = $props.id();
  let value = $state("");
  let address = $state("");

  const words = $derived(t().credentials);
  const target = $derived({ id: plugin.id, key: credential.key });
  const expired = $derived(
    plugin.setup.groups.some(({ items }) =>
      items.some(({ ref, state }) => ref === referenceTo(credential) && state === "expired"),
    ),
  );
  const destination = $derived.by(() => {
    if (credential.kind === "connection") return words.sentToConnection;
    return credential.hosts.length > 0 ? words.sentTo(credential.hosts.join(", ")) : words.sentToWorker;
  });

  async function save(): Promise<undefined> {
    const saved = words.savedToast(credential.label, plugin.name);
    try {
      // The host announces a sign-in itself.
      if (credential.kind === "oauth") return void (await windowRequest("signIn", target));
      if (credential.kind === "secret") await request("setSecret", { ...target, value: value.trim() });
      else await windowRequest("addConnection", { ...target, host: address.trim(), token: value.trim() });
    } catch (error) {
      if (failureOf(error)?.errorCode === "KEYCHAIN_UNAVAILABLE") void host.loadKeychain();
      throw error;
    }
    value = address = "";
    notices.toast(saved);
    onsaved?.();
  }

  /** Removes one account or connection, or with none named the typed secret. */
  function askToRemove(entry?: CredentialEntry) {
    const { label } = entry ?? credential;
    const [secret, removed] = [target, words.removed(label)];
    const remove = () =>
      entry
        ? windowRequest("removeCredentialEntry", { ...secret, entry: entry.id })
        : request("removeSecret", secret);
    notices.show({
      kind: "destroy",
      title: words.removeTitle(label),
      consequences: [(credential.kind === "oauth" ? words.signOutLoses : words.removeLoses)(plugin.name)],
      button: t().common.remove,
      run: () => remove().then(() => notices.toast(removed)),
    });
  }
</script>

<Form submit={save}>
  {#snippet children(busy)}
    <div>
      <div class="row wrap">
        <strong id={uid}>{credential.label}</strong>
        {#if expired}
          <span class="badge warning">{words.expired}</span>
        {:else if credential.saved}
          <span class="badge good">{words.saved}</span>
        {/if}
      </div>
      {#if credential.hint}<p class="muted">{credential.hint}</p>{/if}
    </div>
    {#each credential.entries as entry (entry.id)}
      <div class="row">
        <Check color="var(--accent-soft)" />
        <span class="grow" id="{uid}-{entry.id}">{entry.label}</span>
        <button
          class="button"
          type="button"
          aria-describedby="{uid}-{entry.id}"
          onclick={() => askToRemove(entry)}
        >
          {t().common.remove}
        </button>
      </div>
    {/each}
    <div class="row wrap">
      {#if credential.kind === "secret"}
        <input
          class="field"
          type="password"
          aria-label={credential.label}
          placeholder={credential.saved ? words.replace : words.paste}
          bind:value
        />
        <button class="button primary" aria-describedby={uid} disabled={busy || !value.trim()}>
          {t().common.save}
        </button>
        {#if credential.saved}
          <button class="button" type="button" aria-describedby={uid} onclick={() => askToRemove()}>
            {t().common.remove}
          </button>
        {/if}
      {:else if credential.kind === "oauth"}
        <button
          class={["button", { primary: expired || !credential.saved }]}
          aria-describedby={uid}
          disabled={busy}
        >
          {words.signIn}
        </button>
        <span class="muted" role="status">{busy ? words.signingIn : ""}</span>
      {:else}
        <input class="field" aria-label={words.host} placeholder={words.host} bind:value={address} />
        <input class="field" type="password" aria-label={words.token} placeholder={words.token} bind:value />
        <button
          class="button primary"
          aria-describedby={uid}
          disabled={busy || !address.trim() || !value.trim()}
        >
          {words.addConnection}
        </button>
      {/if}
    </div>
    <div class="notes row wrap small">
      <p class="muted">{destination}</p>
      {#if credential.helpUrl}
        <button class="link" type="button" onclick={() => attempt(() => windowRequest("openHelp", target))}>
          {words.help}<ExternalLink />
        </button>
      {/if}
    </div>
  {/snippet}
</Form>

<style>
  .notes {
    --gap: 2px 12px;
    justify-content: space-between;
  }
</style>
