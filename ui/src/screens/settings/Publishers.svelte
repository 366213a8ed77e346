<script lang="ts">
  import { Trash2 } from "@lucide/svelte";
  import Form from "../../components/Form.svelte";
  import Section from "../../components/Section.svelte";
  import type { Signer } from "../../lib/api/generated/Signer";
  import { request } from "../../lib/api/host";
  import { t } from "../../lib/i18n/index.svelte";
  import { Loaded } from "../../lib/state/loaded.svelte";
  import { notices } from "../../lib/state/notices.svelte";

  const keys = new Loaded(() => request("trustedKeys"));
  let name = $state("");
  let publicKey = $state("");
  let reviewer = $state(false);
  const words = $derived(t().trust);

  async function add(): Promise<undefined> {
    const signer = await request("trustKey", { name: name.trim(), publicKey: publicKey.trim(), reviewer });
    name = publicKey = "";
    reviewer = false;
    notices.toast(words.added(signer.name));
    await keys.load();
  }

  function askToRemove({ name, keyId }: Signer) {
    notices.show({
      kind: "destroy",
      title: words.removeTitle(name),
      consequences: [words.removeLoses],
      button: t().common.remove,
      async run() {
        await request("distrustKey", { keyId });
        notices.toast(t().trust.removed(name));
        await keys.load();
      },
    });
  }
</script>

{#snippet rows(signers: Signer[] | undefined, role: string)}
  {#each signers ?? [] as signer (signer.keyId)}
    <li class="item row">
      <div class="grow">
        <strong>{signer.name}</strong>
        <p class="muted one-line"><code>{signer.keyId}</code></p>
      </div>
      <span class="badge">{role}</span>
      <button
        class="button icon"
        aria-label={t().common.named(t().common.remove, signer.name)}
        onclick={() => askToRemove(signer)}
      >
        <Trash2 />
      </button>
    </li>
  {/each}
{/snippet}

<Section id="trust" title={words.title} hint={words.hint}>
  <ul class="card">
    {@render rows(keys.value?.publishers, words.publisher)}
    {@render rows(keys.value?.reviewers, words.reviewer)}
    <li class="item">
      <Form submit={add}>
        {#snippet children(busy)}
          <div class="row wrap">
            <input class="field" aria-label={words.name} placeholder={words.name} bind:value={name} />
            <input
              class="field"
              aria-label={words.publicKey}
              placeholder={words.publicKey}
              bind:value={publicKey}
            />
          </div>
          <div class="row">
            <label class="row grow">
              <input type="checkbox" bind:checked={reviewer} />{words.asReviewer}
            </label>
            <button class="button" disabled={busy || !name.trim() || !publicKey.trim()}>{words.add}</button>
          </div>
        {/snippet}
      </Form>
    </li>
  </ul>
</Section>
