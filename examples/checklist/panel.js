/* global strings */
// The panel has no `cindy` bridge. It asks the logic page for every change and draws the list that comes back.
"use strict";

const REPLY_TIMEOUT_MS = 10000;

const channel = new BroadcastChannel("checklist");
const awaitingReply = new Map();
const rows = new Map();
const byId = (id) => document.getElementById(id);
const input = byId("new-item");

let text = strings.en;
let items = null;

async function request(tool, args) {
  // The logic page may be asleep, and a message that nobody is listening for is lost.
  const { state } = await (await fetch("/wake")).json();
  if (state !== "running") throw new Error(`The logic page is ${state}.`);
  const requestId = crypto.randomUUID();
  return new Promise((resolve, reject) => {
    awaitingReply.set(requestId, resolve);
    setTimeout(() => reject(new Error("The logic page did not reply.")), REPLY_TIMEOUT_MS);
    channel.postMessage({ type: "request", requestId, tool, args });
  }).finally(() => awaitingReply.delete(requestId));
}

async function call(tool, args = {}) {
  const { ok, errorCode } = await request(tool, args).catch(() => ({ ok: false, errorCode: "NO_ANSWER" }));
  byId("error").hidden = ok;
  if (!ok) {
    byId("error").textContent = text.errors[errorCode];
    render(); // Puts back a tick that was not saved.
  }
  return ok;
}

function addRow(item) {
  const row = byId("row").content.firstElementChild.cloneNode(true);
  row.querySelector("span").textContent = item.text;
  row.querySelector("input").addEventListener("change", ({ target }) => {
    call("complete_item", { id: item.id, done: target.checked });
  });
  row.querySelector("button").addEventListener("click", () => call("remove_items", { ids: [item.id] }));
  rows.set(item.id, row);
  byId("items").append(row);
  return row;
}

// Rows are updated in place, so that an agent's change does not take the keyboard focus away.
function render() {
  if (!items) return;
  const ids = new Set(items.map((item) => item.id));
  for (const [id, row] of rows) {
    if (ids.has(id)) continue;
    row.remove();
    rows.delete(id);
  }
  for (const item of items) {
    const row = rows.get(item.id) ?? addRow(item);
    row.querySelector("input").checked = item.done;
    row.querySelector("button").setAttribute("aria-label", text.remove(item.text));
  }
  const done = items.filter((item) => item.done).length;
  byId("empty").hidden = items.length > 0;
  byId("summary").hidden = items.length === 0;
  byId("progress").value = done / (items.length || 1);
  byId("count").textContent = text.count(done, items.length);
  byId("clear").disabled = done === 0;
}

function translate(locale) {
  document.documentElement.lang = locale in strings ? locale : "en";
  text = strings[document.documentElement.lang];
  for (const element of document.querySelectorAll("[data-text]"))
    element.textContent = text[element.dataset.text];
  input.placeholder = text.newItem;
  input.setAttribute("aria-label", text.newItem);
  render();
}

channel.addEventListener("message", ({ data }) => {
  if (data.type === "reply") awaitingReply.get(data.requestId)?.(data);
  if (data.type === "locale") translate(data.locale);
  if (data.type === "items") {
    items = data.items;
    render();
  }
});

// Enter also confirms an input method's candidate. WebKit marks that key press only by keyCode 229.
input.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
});

byId("add").addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = input.value.trim();
  if (!typed) return;
  // Cleared at once so that the next item can be typed, and given back if it was not added.
  input.value = "";
  if (await call("add_items", { items: [typed] }))
    byId("items").lastElementChild.scrollIntoView({ block: "nearest" });
  else input.value = `${typed} ${input.value}`.trim();
});

byId("clear").addEventListener("click", () => call("remove_items", { done: true }));

fetch("/app-context")
  .then((response) => response.json())
  .then(({ context }) => translate(context.locale))
  .catch(() => translate("en"))
  .then(() => call("list_items"));
