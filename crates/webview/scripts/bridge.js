// The global `cindy` of a logic page. It runs in the plugin's own world, so it enforces nothing.
// A member that the host does not implement is left out, because plugins probe for them.
({ maxLength }) => {
  const { parse, stringify } = JSON;
  // Their reply is known, and not waiting for it saves every tool call a round trip.
  const ALWAYS_OK = ["tool-result", "tool-progress"];
  const pending = new Map();
  const listeners = new Set();
  // A late reply to a document that has since reloaded must not settle this one's requests.
  let lastId = Math.floor(Math.random() * 2 ** 48);

  const post = (message) =>
    new Promise((resolve, reject) => {
      const isOneWay = ALWAYS_OK.includes(message?.type);
      const json = stringify(message) ?? "null";
      const frame = isOneWay ? json : `${++lastId} ${json}`;
      if (frame.length > maxLength) {
        throw new RangeError(`A message to the host can hold ${maxLength} characters at most.`);
      }
      if (isOneWay) resolve({ ok: true });
      else pending.set(lastId, { resolve, reject });
      window.dispatchEvent(new CustomEvent("alcove-to-host", { detail: frame }));
    });

  // SQL has values that JSON lacks. Each travels as a pair, which no plain value can be mistaken for.
  const toBase64 = (bytes) => {
    let text = "";
    for (let at = 0; at < bytes.length; at += 8192)
      text += String.fromCharCode(...bytes.subarray(at, at + 8192));
    return btoa(text);
  };
  const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const encodeSql = (value) => {
    if (typeof value === "bigint") return ["bigint", `${value}`];
    if (value instanceof Uint8Array) return ["bytes", toBase64(value)];
    if (value === Infinity || value === -Infinity) return ["number", `${value}`];
    // The host refuses an object, as it must any other array.
    return Object(value) === value ? {} : (value ?? null);
  };
  const decoders = { bigint: BigInt, number: Number, bytes: fromBase64 };
  const decodeSql = (value) => (Array.isArray(value) ? decoders[value[0]](value[1]) : value);
  const mapValues = (all, change) =>
    Array.isArray(all)
      ? all.map(change)
      : Object.fromEntries(Object.entries(all).map(([name, value]) => [name, change(value)]));
  const encodeParams = (statement) =>
    statement?.params instanceof Object
      ? { ...statement, params: mapValues(statement.params, encodeSql) }
      : statement;

  const postToLibrary = async (request) => {
    const statements = request.statements?.map?.(encodeParams) ?? request.statements;
    const reply = await post({ ...encodeParams(request), statements });
    reply.rows &&= reply.rows.map((row) => mapValues(row, decodeSql));
    reply.lastInsertRowid &&= decodeSql(reply.lastInsertRowid);
    return reply;
  };

  // A result that cannot be sent fails its call now, instead of leaving the agent to time out.
  const send = (message) =>
    (message?.type === "library-request" ? postToLibrary : post)(message).catch((error) => {
      if (message?.type !== "tool-result") throw error;
      const reason = `The plugin's result could not be sent: ${error.message}`;
      return post({ type: "tool-result", callId: message.callId, ok: false, message: reason });
    });

  const onReply = (kind, settle) =>
    window.addEventListener(`alcove-${kind}`, ({ detail }) => {
      const space = detail.indexOf(" ");
      const id = Number(detail.slice(0, space));
      const request = pending.get(id);
      if (pending.delete(id)) settle(request, parse(detail.slice(space + 1)));
    });
  onReply("resolve", (request, reply) => request.resolve(reply));
  onReply("reject", (request, { code, message }) =>
    request.reject(Object.assign(new Error(`[${code}] ${message}`), { code })),
  );

  // A script that throws as it loads never gets to listen, and its calls would only time out.
  let firstError;
  window.addEventListener("error", ({ message, filename = "", lineno }) => {
    firstError ??= `${message} (${filename.split("/").pop()}:${lineno})`;
  });
  window.addEventListener("unhandledrejection", ({ reason }) => (firstError ??= String(reason)));
  const refuseUnheard = ({ callId }) => {
    const cause = firstError ? `failed: ${firstError.slice(0, 500)}` : "has not called cindy.onHostMessage.";
    const message = `The plugin takes no calls. Its script ${cause}`;
    void send({ type: "tool-result", callId, ok: false, message });
  };

  window.addEventListener("alcove-message", ({ detail }) => {
    const message = parse(detail);
    // Only a page that has reloaded gets a call while it loads, and the host fails that one as a crash.
    const isDeaf = listeners.size === 0 && document.readyState === "complete";
    if (isDeaf && message.type === "tool-call") refuseUnheard(message);
    for (const listener of [...listeners]) {
      try {
        listener(message);
      } catch (error) {
        reportError(error);
      }
    }
  });

  const shorthand = (type, fixed) => (request) => send({ ...request, type, ...fixed });
  const TASK_OPERATIONS =
    "capabilities models create get list send getRun listRuns cancel readMessages setModel".split(" ");
  const taskOperation = (kind) => async (request) => {
    const { ok, data, error, message } = await shorthand("tasks-request", { kind })(request);
    if (ok) return data;
    // With no `error`, the host had too many requests waiting.
    throw Object.assign(new Error(), error ?? { code: "HOST_NOT_READY", message, retryable: true });
  };
  Object.defineProperty(window, "cindy", {
    enumerable: true,
    // Configurable, so that a plugin may declare a `const cindy` of its own.
    configurable: true,
    value: {
      send,
      ping: shorthand("ping"),
      request: shorthand("host-request"),
      fetch: shorthand("fetch-request"),
      fs: shorthand("fs-request"),
      library: shorthand("library-request"),
      confirm: shorthand("confirm-request"),
      pick: shorthand("pick-request"),
      preview: shorthand("preview-request"),
      workspace: shorthand("workspace-request"),
      agent: {
        run: shorthand("agent-request"),
        errand: shorthand("agent-errand-request", { kind: "run" }),
        queryErrand: shorthand("agent-errand-request", { kind: "query" }),
        requestSchedule: shorthand("schedule-request"),
      },
      tasks: Object.fromEntries(TASK_OPERATIONS.map((kind) => [kind, taskOperation(kind)])),
      node: { request: shorthand("node-request") },
      downloads: {
        start: shorthand("download-request", { kind: "start" }),
        cancel: shorthand("download-request", { kind: "cancel" }),
      },
      onHostMessage(listener) {
        listeners.add(listener);
        return () => void listeners.delete(listener);
      },
    },
  });
};
