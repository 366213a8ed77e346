<!-- @component Shows its content once secrets can be kept; until then, why not and the fix. -->
<script lang="ts">
  import { onMount, type Snippet } from "svelte";
  import Callout from "../components/Callout.svelte";
  import Form from "../components/Form.svelte";
  import { request } from "../lib/api/host";
  import { t } from "../lib/i18n/index.svelte";
  import { host } from "../lib/state/host.svelte";

  let { children }: { children?: Snippet } = $props();
  let passphrase = $state("");
  let repeated = $state("");

  const words = $derived(t().keychain);
  const creating = $derived(host.keychain === "absent");

  onMount(() => void host.loadKeychain());

  async function retry() {
    host.keychain = await request("keychain", { retry: true });
    return host.canKeepSecrets ? undefined : words.unchanged;
  }

  async function openVault() {
    if (creating && passphrase !== repeated) return words.mismatch;
    host.keychain = await request("openVault", { passphrase });
    passphrase = repeated = "";
  }
</script>

{#if host.canKeepSecrets}
  {@render children?.()}
{:else if host.keychain}
  <Callout tone="warning">
    <p>{words.states[host.keychain]}</p>
    {#if creating || host.keychain === "vault-locked"}
      <Form submit={openVault}>
        {#snippet children(busy)}
          <div class="row wrap">
            <input
              class="field"
              type="password"
              aria-label={words.passphrase}
              placeholder={words.passphrase}
              bind:value={passphrase}
            />
            {#if creating}
              <input
                class="field"
                type="password"
                aria-label={words.repeat}
                placeholder={words.repeat}
                bind:value={repeated}
              />
            {/if}
            <button class="button primary" disabled={busy || !passphrase}>
              {creating ? words.create : words.unlock}
            </button>
          </div>
          {#if creating}<p class="muted small">{words.noRecovery}</p>{/if}
        {/snippet}
      </Form>
    {/if}
    {#if host.keychain !== "vault-locked"}
      <Form submit={retry}>
        {#snippet children(busy)}
          <div>
            <button class={creating ? "link small" : "button"} disabled={busy}>
              {creating ? words.lookAgain : t().common.retry}
            </button>
          </div>
        {/snippet}
      </Form>
    {/if}
  </Callout>
{:else}
  <p class="muted">{words.checking}</p>
{/if}
