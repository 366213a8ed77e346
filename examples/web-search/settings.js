/* global strings */
// The key goes to /secrets, which never gives it back. Preferences go to /kv, and only this page writes them.
"use strict";

const SECRET = "brave_api_key";
const DEFAULT_PREFERENCES = { count: 5, safeSearch: "moderate" }; // As in main.js.

const byId = (id) => document.getElementById(id);
const keyInput = byId("key");

let text = strings.en;
let preferences;

async function request(path, method = "GET", body) {
  const response = await fetch(path, { method, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path}: status ${response.status}`);
  return response.status === 204 ? null : response.json();
}

async function attempt(action, failure) {
  byId("error").hidden = true;
  try {
    await action();
  } catch {
    byId("error").textContent = text[failure];
    byId("error").hidden = false;
  }
}

function translate(locale) {
  document.documentElement.lang = locale in strings ? locale : "en";
  text = strings[document.documentElement.lang];
  for (const element of document.querySelectorAll("[data-text]"))
    element.textContent = text[element.dataset.text];
}

async function showKey() {
  const { saved, tail } = (await request("/secrets")).find((row) => row.key === SECRET);
  byId("key-state").textContent = saved ? text.saved(tail) : text.notSaved;
  byId("remove").hidden = !saved;
  keyInput.placeholder = saved ? text.replace : text.paste;
}

function showPreferences() {
  byId("safe-search").value = preferences.safeSearch;
  byId("count").value = preferences.count;
}

async function savePreferences() {
  const changed = {
    ...preferences,
    safeSearch: byId("safe-search").value,
    count: Number(byId("count").value),
  };
  try {
    await request("/kv", "PUT", changed);
    preferences = changed;
  } catch (error) {
    showPreferences();
    throw error;
  }
}

async function saveKey() {
  await request(`/secrets/${SECRET}`, "PUT", { value: keyInput.value });
  keyInput.value = "";
  byId("save").disabled = true;
  await showKey();
}

async function removeKey() {
  await request(`/secrets/${SECRET}`, "DELETE");
  await showKey();
}

// The controls stay hidden until /kv has been read, so a failed read cannot lead to a write.
async function loadPreferences() {
  preferences = { ...DEFAULT_PREFERENCES, ...(await request("/kv")) };
  showPreferences();
  byId("preferences").hidden = false;
}

keyInput.addEventListener("input", () => {
  byId("save").disabled = !keyInput.value.trim();
});
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(saveKey, "keyFailed");
});
byId("remove").addEventListener("click", () => attempt(removeKey, "saveFailed"));
byId("preferences").addEventListener("change", () => attempt(savePreferences, "saveFailed"));

request("/app-context")
  .then(({ context }) => translate(context.locale))
  .catch(() => translate("en"))
  .then(() => attempt(() => Promise.all([showKey(), loadPreferences()]), "loadFailed"));
