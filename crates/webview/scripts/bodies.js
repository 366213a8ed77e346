// Moves each request body into a header. Asking WebKit for a Blob, File or FormData body crashes the host,
// so the host never reads bodies: a page that avoids this script merely sends none.
({ header, maxBytes }) => {
  const nativeFetch = window.fetch.bind(window);
  const { open, send, setRequestHeader } = XMLHttpRequest.prototype;

  // One byte past the limit is enough for the host to answer 413.
  const encode = (bytes) =>
    btoa(Array.from(bytes.subarray(0, maxBytes + 1), (byte) => String.fromCharCode(byte)).join(""));
  // WebKit cannot read a form that holds a file. No endpoint takes one, so it goes with no body and gets its 400.
  const read = async (body) => encode(new Uint8Array(await body.arrayBuffer().catch(() => [])));

  window.fetch = async (input, init) => {
    const request = new Request(input, init);
    if (request.method === "GET" || request.method === "HEAD") return nativeFetch(request);
    const headers = new Headers(request.headers);
    headers.set(header, await read(request));
    return nativeFetch(request.url, { method: request.method, headers, signal: request.signal });
  };

  const opened = new WeakMap();
  XMLHttpRequest.prototype.open = function (...args) {
    opened.set(this, args);
    return open.apply(this, args);
  };
  XMLHttpRequest.prototype.send = function (body) {
    if (body === undefined || body === null) return send.call(this);
    const opening = opened.get(this);
    const sendEncoded = (encoded) => {
      if (opened.get(this) !== opening) return;
      setRequestHeader.call(this, header, encoded);
      send.call(this);
    };
    // Text is encoded at once, which a synchronous request needs.
    if (typeof body === "string") sendEncoded(encode(new TextEncoder().encode(body)));
    else read(new Response(body)).then(sendEncoded);
  };

  navigator.sendBeacon = (url, body) => {
    window.fetch(url, { method: "POST", body }).catch(() => {});
    return true;
  };
};
