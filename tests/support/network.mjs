// The whole network as a host sees it: one loopback proxy, and behind it only the test's own servers.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";

/** Listens on a free loopback port until the world ends, and gives the port. */
export async function listen(world, server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => socket.destroy())));
  await once(server.listen(0, "127.0.0.1"), "listening");
  world.defer(() => {
    sockets.forEach((socket) => socket.destroy());
    return once(server.close(), "close");
  });
  return server.address().port;
}

async function certificate(world, name, ...options) {
  const [key, cert] = ["key", "pem"].map((extension) => `${world.mkdir("tls")}/${name}.${extension}`);
  const request = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" ");
  await world.run("openssl", [...request, "-subj", `/CN=${name}`, "-keyout", key, "-out", cert, ...options]);
  return { key, cert };
}

/** Call it before starting a host. Servers may be added at any time. */
export async function startNetwork(world) {
  const authority = await certificate(world, "authority");
  const ports = new Map();
  /** Every `host:port` or plain URL that the proxy was asked for, served or not. */
  const targets = [];

  const proxy = http.createServer((request, response) => {
    targets.push(request.url);
    response.writeHead(403).end();
  });
  proxy.on("connect", ({ url }, client, head) => {
    targets.push(url);
    if (!ports.has(url)) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const server = connect(ports.get(url), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      server.write(head);
      client.pipe(server).pipe(client);
    });
    server.on("error", () => client.destroy());
    client.on("close", () => server.destroy());
  });
  const address = `http://127.0.0.1:${await listen(world, proxy)}`;
  Object.assign(world.env, { HTTPS_PROXY: address, HTTP_PROXY: address, SSL_CERT_FILE: authority.cert });

  /** Serves `https://<host>` with `respond({method, url, headers, body}, response)`. */
  async function serve(host, respond) {
    const { key, cert } = await certificate(
      world,
      host,
      ...["-CA", authority.cert, "-CAkey", authority.key],
      ...["-addext", `subjectAltName=DNS:${host}`, "-addext", "basicConstraints=CA:FALSE"],
    );
    const requests = [];
    const identity = { key: readFileSync(key), cert: readFileSync(cert) };
    const server = https.createServer(identity, async (incoming, response) => {
      const { method, url, headers } = incoming;
      const request = { method, url, headers, body: await text(incoming).catch(() => undefined) };
      requests.push(request);
      respond(request, response);
    });
    const port = await listen(world, server);
    ports.set(`${host}:443`, port);
    return { requests, port };
  }

  return { targets, serve };
}

export function replyJson(response, value, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}
