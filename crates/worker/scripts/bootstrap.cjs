// Loads a worker's entry and speaks to the host for it. The host checks all that comes from here, because
// the plugin's code shares this process.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { Socket } = require("node:net");
const { Readable } = require("node:stream");

const VERSION = 1;

const { channel: descriptor, content, childSpawn, isolated } = JSON.parse(process.env.ALCOVE_WORKER);
delete process.env.ALCOVE_WORKER;
const channel = new Socket({ fd: descriptor });
const send = (message) => channel.write(`${JSON.stringify({ v: VERSION, ...message })}\n`);

const answers = new Map();
let lastQuestion = 0;

function ask(message) {
  const question = ++lastQuestion;
  send({ ...message, question });
  return new Promise((resolve, reject) =>
    answers.set(question, (refusal) => (refusal ? reject(new Error(refusal)) : resolve(question))),
  );
}

// The call-bound request, if any, on whose behalf the current code runs.
const boundRequest = new AsyncLocalStorage();
const bound = new Map();

// Lines wait here until the worker reads, so that its handler runs within the request's context.
const unread = [];
let wanted = false;
const stdin = new Readable({
  read() {
    wanted = true;
    setImmediate(feed);
  },
});
Object.defineProperty(process, "stdin", { configurable: true, enumerable: true, value: stdin });

function feed() {
  if (!wanted || unread.length === 0) return;
  wanted = false;
  const { line, request } = unread.shift();
  boundRequest.run(request, () => stdin.push(line));
}

function receive({ v, type, message, ...fields }) {
  if (v !== VERSION) throw new Error(`The host speaks version ${v} of its channel, not ${VERSION}.`);
  if (type === "message") {
    const request = fields.bound ? { id: message.id, children: new Set() } : undefined;
    if (request) bound.set(request.id, request);
    unread.push({ line: `${JSON.stringify(message)}\n`, request });
    setImmediate(feed);
  } else if (type === "answer") {
    answers.get(fields.question)(fields.refusal);
    answers.delete(fields.question);
  } else if (type === "release") {
    bound.get(fields.request)?.children.forEach((child) => child.kill());
    bound.delete(fields.request);
  }
}

let partial = "";
channel.setEncoding("utf8").on("data", (text) => {
  const lines = (partial + text).split("\n");
  partial = lines.pop();
  lines.forEach((line) => receive(JSON.parse(line)));
});

const children = childSpawn && require("./children.cjs");

async function spawnEntry(entry, args = []) {
  children.checkArguments(args);
  const request = boundRequest.getStore();
  const question = await ask({ type: "spawn", entry: String(entry) });
  const done = () => send({ type: "child-ended", question });
  if (request && !bound.has(request.id)) {
    done();
    throw new Error("The request ended before its child could start.");
  }
  const child = children.start(`${content}/${entry}`, args, done);
  request?.children.add(child.handle);
  await child.started;
  return child.handle;
}

function binder(toCard) {
  return () => {
    const request = boundRequest.getStore();
    if (!bound.has(request?.id)) return undefined;
    return async (input) => {
      const card = toCard(input);
      await ask({ type: "sign-in", request: request.id, card: card ?? null });
      return card.kind === "loopback" ? { kind: "opened" } : undefined;
    };
  };
}

Object.defineProperty(globalThis, "__CINDY_NODE__", {
  value: Object.freeze({
    ...(childSpawn && { spawnEntry }),
    bindAuthorization: binder((card) => card),
    bindDeviceAuthorization: binder((url) => ({ kind: "device", url })),
  }),
});

if (isolated) require("./failures.cjs").watch(send);
send({ type: "ready" });
require(process.argv[2]);
