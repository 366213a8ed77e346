/* global cindy */
// The logic page. It never sees the API key: the host adds the header that ghost.json declares.
"use strict";

const ENDPOINT = "https://api.search.brave.com/res/v1/web/search";
const MAX_QUERY_LENGTH = 400;
const MAX_URL_LENGTH = 2048;
const MAX_COUNT = 20;
const FRESHNESS = { day: "pd", week: "pw", month: "pm", year: "py" };

class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

// A failed read stops the search: falling back to the defaults could switch strict filtering off.
async function readPreferences() {
  const response = await fetch("/kv");
  if (!response.ok) throw new Refusal("STORAGE_FAILED", "The search settings could not be read. Try again.");
  return { count: 5, safeSearch: "moderate", ...(await response.json()) };
}

// The host does not check arguments against the tool's schema.
function searchUrl(preferences, { query, count = preferences.count, freshness }) {
  if (typeof query !== "string" || !query.trim()) {
    throw new Refusal("INVALID_INPUT", "query must be a text that is not blank.");
  }
  if (!Number.isInteger(count) || count < 1 || count > MAX_COUNT) {
    throw new Refusal("INVALID_INPUT", `count must be an integer from 1 to ${MAX_COUNT}.`);
  }
  if (freshness !== undefined && !Object.keys(FRESHNESS).includes(freshness)) {
    throw new Refusal("INVALID_INPUT", "freshness must be day, week, month or year.");
  }
  const parameters = new URLSearchParams({
    q: query.trim(),
    count,
    safesearch: preferences.safeSearch,
    result_filter: "web",
  });
  if (freshness) parameters.set("freshness", FRESHNESS[freshness]);
  const url = `${ENDPOINT}?${parameters}`;
  if (query.length > MAX_QUERY_LENGTH || url.length > MAX_URL_LENGTH) {
    throw new Refusal("INVALID_INPUT", "query is too long. Search for a few key words.");
  }
  return url;
}

// An outage is answered with an HTML page, which gives null.
function parseJson(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}

// The status alone is not enough: 422 is a bad key or a bad parameter, and 429 is either of two limits.
function explainFailure(status, { code, detail = "No reason was given." } = {}) {
  if (status === 401 || code === "SUBSCRIPTION_TOKEN_INVALID") {
    return new Refusal(
      "KEY_REJECTED",
      "Brave rejected the API key. Ask the user to replace it in Web search's settings.",
    );
  }
  if (status === 402 || code === "QUOTA_LIMITED") {
    return new Refusal(
      "QUOTA_EXCEEDED",
      "The Brave Search plan is used up. The user must renew or raise its limit.",
    );
  }
  if (status === 429) {
    return new Refusal(
      "RATE_LIMITED",
      "Too many searches at once. Wait a few seconds, then search one at a time.",
    );
  }
  return new Refusal("SEARCH_FAILED", `Brave Search gave no results (status ${status}). ${detail}`);
}

// Brave highlights with <strong> and writes entities. Any other "<" is content, as in "Vec<T>".
function plainText(html = "") {
  const escaped = html.replace(/<\/?strong>/g, "").replaceAll("<", "&lt;");
  return new DOMParser().parseFromString(escaped, "text/html").body.textContent;
}

async function search({ args, callId }) {
  const url = searchUrl(await readPreferences(), args);
  const response = await cindy.fetch({ url, headers: { Accept: "application/json" }, callId });
  // `ok` only says that a reply arrived, whatever its status.
  if (!response.ok) throw new Refusal("REQUEST_FAILED", `Brave Search was not reached: ${response.message}`);
  const reply = parseJson(response.body);
  if (response.status !== 200 || !reply) throw explainFailure(response.status, reply?.error);
  // `web` is left out when nothing matches.
  const results = (reply.web?.results ?? []).map((result) => ({
    title: plainText(result.title),
    url: result.url,
    snippet: plainText(result.description),
  }));
  return { results };
}

cindy.onHostMessage(async (message) => {
  if (message.type !== "tool-call") return;
  const outcome = await search(message).then(
    (result) => ({ ok: true, result }),
    (error) => ({ ok: false, errorCode: error.code, message: error.message }),
  );
  cindy.send({ type: "tool-result", callId: message.callId, ...outcome });
});
