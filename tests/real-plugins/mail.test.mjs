import assert from "node:assert/strict";
import { resolve } from "node:path";
import { after, before, describe, it } from "node:test";

import { fill, openWindow, showPlugin } from "../support/fetching.mjs";
import {
  auditLog,
  button,
  call,
  filesHolding,
  Screen,
  startDesktop,
  startHost,
  succeed,
  World,
} from "../support/index.mjs";
import { startMail } from "./mail-servers.mjs";

const CHECKOUT = process.env.ALCOVE_OFFICIAL_PLUGINS;
assert.ok(CHECKOUT, "Set ALCOVE_OFFICIAL_PLUGINS to a checkout of the official plugins.");

const SERVERS = ["imap.qq.com:993", "smtp.qq.com:465"];

describe("the official mail plugins", () => {
  const world = new World();
  const account = {
    address: "ada@qq.com",
    password: "abcdefgh12345678",
    inbox: [
      { from: "bob@example.com", subject: "Lunch tomorrow?" },
      { from: "shop@example.com", subject: "Your invoice" },
    ],
    sent: [],
  };
  let targets, screen;
  after(() => world.close());
  before(async () => {
    await startDesktop(world);
    targets = await startMail(world, "qq.com", account);
    await startHost(world);
    screen = new Screen(world);
  });

  const install = (id) => succeed(world, ["install", resolve(CHECKOUT, id), "--yes"]);

  async function resultOf(id, tool, args) {
    const outcome = await call(world, id, tool, args);
    assert.equal(outcome.ok, true, JSON.stringify(outcome));
    return outcome.result;
  }

  it("qq-mail, isolated, is set up on its settings page, searches and sends", async (t) => {
    await install("qq-mail");
    for (const server of SERVERS) await succeed(world, ["grant", "qq-mail", `node:net:${server}`]);
    await openWindow(world, screen);
    await showPlugin(screen, "QQ Mail", "Settings");
    await fill(screen, { role: "entry", name: "QQ 邮箱地址" }, account.address);
    await fill(screen, { role: "password text" }, account.password);
    await screen.click(button("连接并测试"));
    await screen.find({ text: "连接成功" });

    const { messages } = await resultOf("qq-mail", "qq_mail", { action: "search", subject: "invoice" });
    assert.deepEqual(
      messages.map(({ from, subject }) => ({ from, subject })),
      [account.inbox[1]],
    );
    const reply = { to: "bob@example.com", subject: "Yes", body_text: "At noon." };
    assert.deepEqual((await resultOf("qq-mail", "qq_mail", { action: "send", ...reply })).accepted, [
      reply.to,
    ]);
    assert.match(account.sent.join(), /^Subject: Yes$.*^At noon\.$/ms);

    const connections = (await auditLog(world)).filter(({ event }) => event === "connect");
    assert.deepEqual(targets, [...SERVERS, ...SERVERS]);
    assert.deepEqual(
      connections.map(({ host, port }) => `${host}:${port}`),
      targets,
    );
    assert.deepEqual(filesHolding(world, account.password), []);
    const { worker } = await succeed(world, ["info", "qq-mail"]);
    assert.deepEqual([worker.running, worker.fullAccess], [true, false]);
    t.diagnostic(`The worker ran on Node ${worker.node.version}.`);
  });

  for (const [id, tool, key] of [
    ["163-mail", "mail_163_status", "mail_163_authorization_code"],
    ["icloud-mail", "icloud_mail_status", "icloud_mail_app_password"],
    ["yahoo-mail", "yahoo_mail_status", "yahoo_mail_app_password"],
  ]) {
    it(`${id} answers offline once a credential is stored`, async () => {
      await install(id);
      assert.equal((await succeed(world, ["info", id])).state, "needs-setup");
      await succeed(world, ["secret", "set", id, key], { input: "dummy-value" });
      assert.equal((await resultOf(id, tool)).connected, false);
    });
  }
});
