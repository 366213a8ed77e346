// Just enough IMAP and SMTP for one account, over TLS, behind a proxy that leads nowhere else.
import { readFileSync } from "node:fs";
import http from "node:http";
import { createInterface } from "node:readline";
import tls from "node:tls";

import { listen, startNetwork } from "../support/index.mjs";

const isAccount = ({ address, password }, plain) =>
  Buffer.from(plain, "base64").toString() === `\0${address}\0${password}`;

function imap(account, say) {
  const address = (text) => `((NIL NIL "${text.replace("@", '" "')}"))`;
  const describe = (uid) => {
    const { from, subject } = account.inbox[uid - 1];
    const people = `${address(from)} NIL NIL ${address(account.address)}`;
    const envelope = `"Mon, 4 Jan 2021 10:00:00 +0000" "${subject}" ${people} NIL NIL NIL NIL`;
    return `* ${uid} FETCH (UID ${uid} FLAGS () RFC822.SIZE 100 ENVELOPE (${envelope}))`;
  };
  const matching = (words) => {
    const [, wanted] = words.match(/SUBJECT "?([^" ]+)/);
    return account.inbox.flatMap(({ subject }, index) => (subject.includes(wanted) ? [index + 1] : []));
  };
  const commands = {
    LIST: () => ['* LIST () "/" "INBOX"'],
    SELECT: () => [`* ${account.inbox.length} EXISTS`, "* OK [UIDVALIDITY 1] valid"],
    "UID SEARCH": (words) => [["* SEARCH", ...matching(words)].join(" ")],
    "UID FETCH": (words) => words.split(" ")[0].split(",").map(describe),
  };
  let signedIn = false;
  say("* OK ready");
  return (line) => {
    const [, tag, command, words] = line.match(/^(\S+) ((?:UID )?\S+) ?(.*)/);
    if (command === "CAPABILITY") return say("* CAPABILITY IMAP4rev1", `${tag} OK done`);
    if (command === "LOGIN")
      signedIn = words.replaceAll('"', "") === `${account.address} ${account.password}`;
    if (!signedIn) return say(`${tag} NO [AUTHENTICATIONFAILED] refused`);
    say(...(commands[command]?.(words) ?? []), `${tag} OK done`);
  };
}

function smtp(account, say) {
  let signedIn = false;
  let message;
  say("220 ready");
  return (line) => {
    const [command, , argument] = line.split(" ");
    if (message && line !== ".") return message.push(line);
    if (message) {
      account.sent.push(message.join("\n"));
      message = undefined;
    }
    if (command === "EHLO") return say("250-hello", "250 AUTH PLAIN");
    if (command === "AUTH") {
      signedIn = isAccount(account, argument);
      return say(signedIn ? "235 in" : "535 refused");
    }
    if (command === "DATA" && signedIn) message = [];
    say(message ? "354 go on" : signedIn ? "250 done" : "530 sign in first");
  };
}

/**
 * Call it before starting a host. `account` is `{address, password, inbox, sent}`. Gives every target that the
 * proxy is asked for.
 */
export async function startMail(world, domain, account) {
  const network = await startNetwork(world);
  const servers = new Map();
  for (const [host, port, protocol] of [
    [`imap.${domain}`, 993, imap],
    [`smtp.${domain}`, 465, smtp],
  ]) {
    // This has the world's authority issue the certificate.
    await network.serve(host, () => {});
    const [key, cert] = ["key", "pem"].map((extension) =>
      readFileSync(world.path(`tls/${host}.${extension}`)),
    );
    const server = tls.createServer({ key, cert }, (socket) => {
      const say = (...lines) => socket.write(lines.map((line) => `${line}\r\n`).join(""));
      const lines = createInterface({ input: socket, crlfDelay: Infinity });
      lines.on("line", protocol(account, say)).on("error", () => socket.destroy());
    });
    servers.set(`${host}:${port}`, server);
  }

  const targets = [];
  const proxy = http.createServer().on("connect", ({ url }, client) => {
    targets.push(url);
    if (!servers.has(url)) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n", () => servers.get(url).emit("connection", client));
  });
  world.env.HTTPS_PROXY = `http://127.0.0.1:${await listen(world, proxy)}`;
  return targets;
}
