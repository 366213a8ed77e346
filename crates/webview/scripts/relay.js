// Runs in a script world of its own, where the plugin cannot reach or patch it. It alone can post to the
// host, so only strings within the limits ever leave the page's process. The rest wait in the page's memory.
({ maxLength, maxInFlight }) => {
  // Linux's extension writes to a socket, and returns once the frame is out. A handler gives a promise.
  const post = window.postToHost ?? ((frame) => window.webkit.messageHandlers.bridge.postMessage(frame));
  const inFlight = new Map();
  const waiting = [];
  let next = 0;
  let lengthInFlight = 0;

  const flush = () => {
    while (next < waiting.length && inFlight.size < maxInFlight) {
      const frame = waiting[next];
      if (lengthInFlight + frame.length > maxLength) return;
      waiting[next++] = undefined;
      const id = frame.startsWith("{") ? Symbol() : frame.slice(0, frame.indexOf(" "));
      if (inFlight.has(id)) continue;
      const taken = post(frame);
      if (typeof id === "symbol" && !taken) continue;
      inFlight.set(id, frame.length);
      lengthInFlight += frame.length;
      const done = () => release(id);
      if (typeof id === "symbol") taken.then(done, done);
    }
    if (next === waiting.length) waiting.length = next = 0;
  };

  const release = (id) => {
    lengthInFlight -= inFlight.get(id) ?? 0;
    inFlight.delete(id);
    flush();
  };

  // A frame is a decimal id, a space and a JSON text. One that is only an object gets no reply.
  const onFrame = ({ detail }) => {
    if (typeof detail !== "string" || detail.length > maxLength || !/^(\{|[1-9]\d{0,14} )/.test(detail))
      return;
    waiting.push(detail);
    flush();
  };
  window.addEventListener("alcove-to-host", onFrame);

  // `kind` is "message", or "resolve" or "reject" for the frame with this id.
  window.receive = (kind, id, json) => {
    window.dispatchEvent(new CustomEvent(`alcove-${kind}`, { detail: id ? `${id} ${json}` : json }));
    release(id);
  };
};
