// What the tests of network and credentials share: a plugin that fetches, and an OAuth provider.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";

import { button, fixture, replyJson, succeed, writePackage } from "./index.mjs";

/** Two pixels by one. */
export const GIF = Buffer.from(
  "GIF89a\x02\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x02\0\x01\0\0\x02\x02\x44\x0a\0;",
  "latin1",
);

export const replyGif = (_, response) => response.writeHead(200, { "content-type": "image/gif" }).end(GIF);
export const replyHello = (_, response) => response.end("hello");

/** A `network` with a typed secret, `key`, that is a bearer token for `hosts`. */
export function withKey(hosts, others = [], secret = {}) {
  const inject = { header: "Authorization", format: "Bearer {value}", hosts };
  return { hosts: [...hosts, ...others], secrets: [{ key: "key", label: "API key", inject, ...secret }] };
}

/** The `fetcher` fixture as a package, under its own id and with these fields in its manifest. */
export function fetcherPackage(world, id, fields) {
  const files = fixture("fetcher");
  const manifest = { ...JSON.parse(files["ghost.json"]), id, name: id, ...fields };
  return writePackage(world, { ...files, "ghost.json": JSON.stringify(manifest) });
}

export function installFetcher(world, id, network) {
  return succeed(world, ["install", fetcherPackage(world, id, { network }), "--yes"]);
}

/** The reply that one of the fetcher's tools got. `flags` are those of `alcove call`. */
export async function fetchWith(world, id, tool, request, ...flags) {
  return (await succeed(world, ["call", id, tool, JSON.stringify(request), ...flags])).result;
}

export const fetchUrl = (world, id, url) => fetchWith(world, id, "fetch", { url });

export const setKey = (world, id, input) => succeed(world, ["secret", "set", id, "key"], { input });

export const authorizations = ({ requests }) => requests.map(({ headers }) => headers.authorization);

/** Opens the running host's window, after which even an unattended host asks its questions there. */
export async function openWindow(world, screen) {
  await succeed(world, []);
  await screen.find(button("Plugins"));
}

/** Replaces what a field holds. An empty field reads as its placeholder, so only the whole text shows success. */
export async function fill(screen, query, text) {
  await screen.click(query);
  await screen.find(query, ({ focused }) => focused);
  await screen.xdotool("key", "ctrl+a", "type", text);
  await screen.find(query, (field) => [text, "•".repeat(text.length)].includes(field.text));
}

export async function showPlugin(screen, name, tab) {
  await screen.click(button("Plugins"));
  await screen.click(button(name));
  await screen.click({ role: "page tab", name: tab });
}

/**
 * Serves the two endpoints, and puts a browser on PATH whose user agrees at once. Tokens are numbered, and
 * only the latest is good. `lifetimes` has the `expires_in` of the first few; later ones last an hour.
 */
export async function startProvider(world, network, { authorizeHost, tokenHost, lifetimes = [] }) {
  const route = `--proxy ${world.env.HTTPS_PROXY} --noproxy 127.0.0.1 --cacert ${world.env.SSL_CERT_FILE}`;
  world.program("xdg-open", `exec curl -q --silent --output /dev/null --location ${route} "$1"`);
  const provider = {
    /** The query of the latest visit to the sign-in page. */
    asked: undefined,
    /** The `grant_type` of each token issued. */
    grants: [],
    token: undefined,
    accepts: ({ headers }) => headers.authorization === `Bearer ${provider.token}`,
  };

  await network.serve(authorizeHost, ({ url }, response) => {
    provider.asked = Object.fromEntries(new URL(url, `https://${authorizeHost}`).searchParams);
    const answer = new URLSearchParams({ code: "the-code", state: provider.asked.state });
    response.writeHead(302, { location: `${provider.asked.redirect_uri}?${answer}` }).end();
  });
  await network.serve(tokenHost, ({ body }, response) => {
    const {
      grant_type,
      code,
      code_verifier = "",
      refresh_token,
    } = Object.fromEntries(new URLSearchParams(body));
    const challenge = createHash("sha256").update(code_verifier).digest("base64url");
    const isProven = {
      authorization_code: code === "the-code" && challenge === provider.asked.code_challenge,
      refresh_token: refresh_token === "the-refresh-token",
    }[grant_type];
    if (!isProven || provider.revoked) return replyJson(response, { error: "invalid_grant" }, 400);
    const expires_in = lifetimes[provider.grants.length] ?? 3600;
    provider.token = `access-token-${provider.grants.push(grant_type)}`;
    replyJson(response, { access_token: provider.token, refresh_token: "the-refresh-token", expires_in });
  });
  return provider;
}

/** Checks that a fetch failed, and how it explained itself. */
export function assertFailed(reply, explanation) {
  assert.equal(reply.ok, false, JSON.stringify(reply));
  assert.match(reply.message, explanation);
}
