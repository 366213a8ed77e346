// Desktops whose keychain is absent, locked or gone.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";

import {
  assertFailed,
  authorizations,
  fetchUrl,
  fill,
  installFetcher,
  openWindow,
  replyHello,
  setKey,
  showPlugin,
  withKey,
} from "./support/fetching.mjs";
import {
  ALCOVE,
  button,
  heading,
  refuse,
  Screen,
  startDesktop,
  startHost,
  startKeychain,
  startNetwork,
  succeed,
  World,
} from "./support/index.mjs";
import { filesHolding } from "./support/state.mjs";

const KEY = "sk-canary-0123456789";
const PASSPHRASE = "correct horse";
const field = (name) => ({ role: "password text", name });

/** A host with one plugin that needs a key, installed while the desktop has no keychain. */
async function start(test) {
  const world = new World();
  test.after(() => world.close());
  await startDesktop(world, { keychain: "none" });
  const api = await (await startNetwork(world)).serve("api.example", replyHello);
  await startHost(world);
  await installFetcher(world, "keyed", withKey(["api.example"]));
  const fetch = () => fetchUrl(world, "keyed", "https://api.example/");
  return {
    world,
    fetch,
    async restart() {
      await succeed(world, ["quit"]);
      await startHost(world);
    },
    /** Also shows that no earlier request went out without its key. */
    async assertKeyIsSent() {
      assert.equal((await fetch()).body, "hello");
      assert.deepEqual(new Set(authorizations(api)), new Set([`Bearer ${KEY}`]));
    },
  };
}

/** What `secret set` tells a person at a terminal. Nothing is typed, so it ends only if it does not ask. */
async function refusalOnTerminal(world) {
  const command = ["--quiet", "--return", "--command", `'${ALCOVE}' secret set keyed key`, "/dev/null"];
  const terminal = world.spawn("script", command);
  await terminal.printed(/\n|API key/);
  assert.doesNotMatch(terminal.stdout, /API key/);
  assert.equal((await terminal.finished).status, 1);
  return terminal.stdout;
}

async function showOverview(world) {
  const screen = new Screen(world);
  await openWindow(world, screen);
  await showPlugin(screen, "keyed", "Overview");
  return screen;
}

describe("with no keychain", () => {
  it("the command line offers a vault, which a restart locks", async (test) => {
    const { world, fetch, restart, assertKeyIsSent } = await start(test);
    assert.match(await refusalOnTerminal(world), /no keychain.*`alcove vault`/);
    await refuse(world, ["secret", "set", "keyed", "key"], "KEYCHAIN_UNAVAILABLE", { input: KEY });

    await succeed(world, ["vault"], { input: PASSPHRASE });
    await setKey(world, "keyed", KEY);
    await assertKeyIsSent();
    assert.deepEqual(filesHolding(world, KEY, PASSPHRASE), []);

    await restart();
    await refuse(world, ["vault"], "WRONG_PASSPHRASE", { input: "incorrect horse" });
    assertFailed(await fetch(), /The vault is locked.*`alcove vault`/);
    await succeed(world, ["vault"], { input: PASSPHRASE });
    await assertKeyIsSent();
  });

  it("the window offers a vault before it shows a field for the secret", async (test) => {
    const { world, restart, assertKeyIsSent } = await start(test);
    const screen = await showOverview(world);
    await screen.find({ text: "This computer has no keychain" });
    assert.deepEqual(await screen.all(field("API key")), []);

    await fill(screen, field("Passphrase"), PASSPHRASE);
    await fill(screen, field("Repeat the passphrase"), PASSPHRASE);
    await screen.click(button("Create vault"));
    await fill(screen, field("API key"), KEY);
    await screen.click(button("Save"));
    await screen.find({ text: "Saved API key for keyed" });
    await assertKeyIsSent();

    await restart();
    await openWindow(world, screen);
    await showPlugin(screen, "keyed", "Overview");
    await fill(screen, field("Passphrase"), "incorrect horse");
    await screen.click(button("Unlock"));
    await screen.find({ text: "The vault did not open" });
    await fill(screen, field("Passphrase"), PASSPHRASE);
    await screen.click(button("Unlock"));
    await screen.find(field("API key"));
    await assertKeyIsSent();
  });

  it("a sign-in is refused before the browser opens", async (test) => {
    const { world } = await start(test);
    const oauth = {
      authorizeUrl: "https://api.example/authorize",
      tokenUrl: "https://api.example/token",
      clientId: "client",
    };
    await installFetcher(
      world,
      "mailer",
      withKey(["api.example"], [], { key: "account", source: "oauth", oauth }),
    );
    const screen = new Screen(world);
    await openWindow(world, screen);
    await showPlugin(screen, "mailer", "Settings");
    await screen.click(button("Connect account"));
    await screen.find({ role: "dialog", name: "mailer could not save a secret" });
    await screen.find(button("Create vault"));
    await screen.click(button("Close"));
    await screen.find({ text: "Outcome: VAULT_WRITE_FAILED" });
    assert.deepEqual(world.opened(), []);
  });
});

describe("a keychain that is out of reach is not replaced by a vault", () => {
  async function assertNoVault(world, explanation) {
    await refuse(world, ["vault"], "KEYCHAIN_UNAVAILABLE", { input: PASSPHRASE });
    const screen = await showOverview(world);
    await screen.find({ text: explanation });
    assert.deepEqual(await screen.all({ role: "password text" }), []);
    assert.ok(!existsSync(join(world.root, "vault.json")));
    return screen;
  }

  it("when it is locked", async (test) => {
    const { world, restart } = await start(test);
    await startKeychain(world, { locked: true });
    await restart();
    assert.match(await refusalOnTerminal(world), /keychain is locked/);
    await assertNoVault(world, "Your keychain is locked");
  });

  it("when it also holds the receipts' key, and the plugin's page warns once", async (test) => {
    const world = new World();
    test.after(() => world.close());
    await startDesktop(world, { keychain: "none" });
    const keychain = await startKeychain(world);
    await startHost(world);
    await installFetcher(world, "keyed", withKey(["api.example"]));
    await succeed(world, ["quit"]);
    await keychain.stop();
    const locked = await startKeychain(world, { locked: true });
    await startHost(world);

    const screen = await assertNoVault(world, "nothing can leave its sandbox");
    await screen.find(heading("About"));
    await screen.gone({ text: "Checking the keychain" });
    assert.equal((await screen.all(button("Try again"))).length, 1);

    await locked.stop();
    await startKeychain(world);
    await screen.click(button("Try again"));
    await screen.find(field("API key"));
  });

  it("when it was used and is gone, and its secrets return with it", async (test) => {
    const { world, fetch, restart, assertKeyIsSent } = await start(test);
    const keychain = await startKeychain(world);
    await setKey(world, "keyed", KEY);
    await keychain.stop();
    await restart();

    assertFailed(await fetch(), /system keychain, which does not answer/);
    assert.equal((await succeed(world, ["list"]))[0].state, "ready");
    const screen = await assertNoVault(world, "The keychain that holds your secrets is not answering");

    await startKeychain(world);
    await screen.click(button("Try again"));
    await screen.find(field("API key"));
    await assertKeyIsSent();
  });
});
