// Preloaded into every Node process of a sandbox, which has no network. It leads ordinary code to the
// host's broker. It enforces nothing: code that goes around it reaches nothing.
"use strict";

const childProcess = require("node:child_process");
const dns = require("node:dns");
const net = require("node:net");

const BROKER = { host: "127.0.0.1", port: Number(process.env.ALCOVE_BROKER) };

// Names are resolved outside. Code that resolves first gets a stand-in, which `connect` turns back.
const standIns = new Map();
const names = new Map();

function standIn(name) {
  if (!standIns.has(name)) {
    const number = standIns.size + 1;
    const address = `198.18.${(number >> 8) & 255}.${number & 255}`;
    standIns.set(name, address);
    names.set(address, name);
  }
  return standIns.get(name);
}

const isLocal = (name) => !name || name === "localhost" || net.isIP(name) !== 0;
const failure = (code, syscall, detail) =>
  Object.assign(new Error(`${syscall} ${code} ${detail}`), { code, syscall });

const { lookup } = dns;
dns.lookup = Object.defineProperties((name, ...rest) => {
  if (isLocal(name)) return lookup(name, ...rest);
  const address = standIn(name);
  const answer = rest[0]?.all ? [[{ address, family: 4 }]] : [address, 4];
  process.nextTick(rest.at(-1), null, ...answer);
}, Object.getOwnPropertyDescriptors(lookup));

const promisedLookup = dns.promises.lookup;
dns.promises.lookup = async (name, options) => {
  if (isLocal(name)) return promisedLookup(name, options);
  const answer = { address: standIn(name), family: 4 };
  return options?.all ? [answer] : answer;
};

const resolvers = {
  resolve4: async (name, options) => [options?.ttl ? { address: standIn(name), ttl: 60 } : standIn(name)],
  resolve6: (name) => Promise.reject(failure("ENODATA", "queryAaaa", name)),
  resolve: (name, type = "A") =>
    type === "A" ? resolvers.resolve4(name) : Promise.reject(failure("ENODATA", `query${type}`, name)),
};
for (const [method, resolve] of Object.entries(resolvers)) {
  dns.promises[method] = dns.promises.Resolver.prototype[method] = resolve;
  dns[method] = dns.Resolver.prototype[method] = (...args) => {
    const callback = args.pop();
    resolve(...args).then(
      (addresses) => process.nextTick(callback, null, addresses),
      (error) => process.nextTick(callback, error),
    );
  };
}

// The broker dials, then names a loopback address at which that connection can be picked up. Passing this
// off as a lookup leaves the socket to Node, so that TLS, timeouts and errors behave as they always do.
function reserve(socket, host, port, callback) {
  const target = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
  const broker = net.connect(BROKER).setEncoding("utf8");
  const abandon = () => broker.destroy();
  let response = "";
  socket.once("close", abandon);
  broker.write(`RESERVE ${encodeURI(target).replace("%5B", "[").replace("%5D", "]")} HTTP/1.1\r\n\r\n`);
  broker.on("data", (text) => (response += text)).on("error", () => {});
  broker.on("close", () => {
    socket.off("close", abandon);
    const body = response.split("\r\n\r\n")[1] ?? "";
    if (response.startsWith("HTTP/1.1 200")) return callback(null, body, 4);
    callback(
      Object.assign(failure("ECONNREFUSED", "connect", `${target}: ${body}`), { address: host, port }),
    );
  });
}

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (...args) {
  // `net.connect` passes its arguments already normalised, as one array.
  const [first, ...rest] = Array.isArray(args[0]) ? args[0] : args;
  const given =
    typeof first === "object" ? first : { port: first, host: rest.find((arg) => typeof arg === "string") };
  const port = Number(given?.port);
  const host = names.get(given?.host) ?? (given?.host || "localhost");
  if (given?.path || !port || (host === BROKER.host && port === BROKER.port))
    return connect.apply(this, args);

  const address = isLocal(host) ? host.replace("localhost", BROKER.host) : standIn(host);
  this.prependOnceListener(
    "connect",
    () => (this._peername = { address, port, family: `IPv${net.isIP(address)}` }),
  );
  const options = {
    ...given,
    host: "broker",
    port: BROKER.port,
    family: 4,
    localAddress: undefined,
    lookup: (_name, _options, callback) => reserve(this, host, port, callback),
  };
  connect.call(
    this,
    options,
    rest.find((arg) => typeof arg === "function"),
  );
  // A socket that is upgraded to TLS later has its certificate checked against this.
  this._host = host;
  return this;
};

// Other programs get there by proxy variables. Node code must not see those: some libraries would send
// HTTPS requests to the proxy in clear.
const proxy = `http://${BROKER.host}:${BROKER.port}`;
const PROXIES = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, http_proxy: proxy, https_proxy: proxy };
const { ALCOVE_BROKER, NODE_OPTIONS, SSL_CERT_FILE } = process.env;
const inherited = { ...PROXIES, ALCOVE_BROKER, NODE_OPTIONS, SSL_CERT_FILE };
Object.keys(PROXIES).forEach((name) => process.env[name] === proxy && delete process.env[name]);

const { spawn } = childProcess.ChildProcess.prototype;
childProcess.ChildProcess.prototype.spawn = function (options) {
  for (const [name, value] of Object.entries(inherited)) {
    if (!options.envPairs.some((pair) => pair.startsWith(`${name}=`)))
      options.envPairs.push(`${name}=${value}`);
  }
  return spawn.call(this, options);
};
for (const method of ["spawnSync", "execSync", "execFileSync"]) {
  const run = childProcess[method];
  childProcess[method] = (command, ...rest) => {
    const options = rest.find((arg) => arg && !Array.isArray(arg));
    const env = { ...inherited, ...(options?.env ?? process.env) };
    return run(command, ...rest.filter(Array.isArray), { ...options, env });
  };
}
