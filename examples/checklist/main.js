/* global cindy */
// The logic page. It alone touches /kv: agents reach it by tool calls, and the panel by a BroadcastChannel.
"use strict";

const MAX_STORED_BYTES = 65536;
const MAX_TEXT_LENGTH = 500;

const channel = new BroadcastChannel("checklist");

class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

// Each tool edits a freshly read copy of the list, so throwing discards the whole edit.
const tools = {
  list_items: (list) => ({ items: list.items }),

  add_items(list, { items }) {
    if (!isListOf(items, (text) => typeof text === "string" && text.trim())) {
      throw new Refusal("INVALID_INPUT", "items must be an array of one or more texts, none of them blank.");
    }
    if (items.some((text) => text.length > MAX_TEXT_LENGTH)) {
      throw new Refusal(
        "TEXT_TOO_LONG",
        `Nothing was added. Keep each item to ${MAX_TEXT_LENGTH} characters.`,
      );
    }
    const added = items.map((text) => ({ id: list.nextId++, text: text.trim(), done: false }));
    list.items = list.items.concat(added);
    if (!fitsInStorage(list)) {
      throw new Refusal(
        "LIST_FULL",
        "Nothing was added: the checklist has no room. Remove some items first.",
      );
    }
    return { added };
  },

  complete_item(list, { id, done = true }) {
    if (!Number.isInteger(id) || typeof done !== "boolean") {
      throw new Refusal("INVALID_INPUT", "id must be an integer, and done must be true or false.");
    }
    const item = findItem(list, id);
    item.done = done;
    return { item };
  },

  remove_items(list, { ids, done = false }) {
    const valid = done === false ? isListOf(ids, Number.isInteger) : done === true && ids === undefined;
    if (!valid) {
      throw new Refusal("INVALID_INPUT", "Pass either ids (an array of one or more integers) or done: true.");
    }
    const removed = new Set(
      done ? list.items.filter((item) => item.done) : ids.map((id) => findItem(list, id)),
    );
    list.items = list.items.filter((item) => !removed.has(item));
    return { removed: [...removed] };
  },
};

function isListOf(value, test) {
  return Array.isArray(value) && value.length > 0 && value.every(test);
}

function findItem(list, id) {
  const item = list.items.find((item) => item.id === id);
  if (!item)
    throw new Refusal("ITEM_NOT_FOUND", `There is no item ${id}. Call list_items for the current ids.`);
  return item;
}

// Measured with nothing ticked: "false" is longer than "true", and unticking must work on a full list too.
function fitsInStorage(list) {
  const largest = { ...list, items: list.items.map((item) => ({ ...item, done: false })) };
  return new TextEncoder().encode(JSON.stringify(largest)).length <= MAX_STORED_BYTES;
}

// A failed read throws. Taking it for an empty list would let the next write erase the real one.
async function storage(options) {
  const response = await fetch("/kv", options);
  if (!response.ok) throw new Error(`status ${response.status}`);
  return response;
}

async function run(tool, args) {
  try {
    const list = { nextId: 1, items: [], ...(await (await storage()).json()) };
    const result = tools[tool](list, args);
    if (tool !== "list_items") await storage({ method: "PUT", body: JSON.stringify(list) });
    channel.postMessage({ type: "items", items: list.items });
    return { ok: true, result };
  } catch (error) {
    if (error instanceof Refusal) return { ok: false, errorCode: error.code, message: error.message };
    const message = `The checklist could not be read or saved (${error.message}). Try again.`;
    return { ok: false, errorCode: "STORAGE_FAILED", message };
  }
}

// Calls may overlap and a write replaces all of /kv, so each call waits for the one before it.
let lastCall = Promise.resolve();
function enqueue({ tool, args }) {
  lastCall = lastCall.then(() => run(tool, args));
  return lastCall;
}

cindy.onHostMessage(async (message) => {
  if (message.type === "tool-call") {
    cindy.send({ type: "tool-result", callId: message.callId, ...(await enqueue(message)) });
  } else if (message.type === "host-context-changed") {
    channel.postMessage({ type: "locale", locale: message.context.locale });
  }
});

channel.addEventListener("message", async ({ data }) => {
  if (data.type !== "request") return;
  const { ok, errorCode } = await enqueue(data);
  channel.postMessage({ type: "reply", requestId: data.requestId, ok, errorCode });
});
