import { existsSync } from "node:fs";

import { eventually } from "./eventually.mjs";

const SECRETS = "org.freedesktop.secrets";

/** A display with a window manager, a session bus and AT-SPI. `keychain` is unlocked, locked or none. */
export async function startDesktop(world, { keychain = "unlocked" } = {}) {
  await Promise.all([startDisplay(world), startBus(world)]);
  const mapped = world.path("openbox-started");
  world.spawn("openbox", ["--startup", `touch ${mapped}`]);
  world.spawn("/usr/libexec/at-spi-bus-launcher", ["--launch-immediately"]);
  await Promise.all([
    eventually("the window manager", () => existsSync(mapped)),
    nameOnBus(world, "org.a11y.Bus"),
    keychain !== "none" && startKeychain(world, { locked: keychain === "locked" }),
  ]);
}

async function startDisplay(world) {
  const options = ["-displayfd", "1", "-screen", "0", "1440x960x24", "-nolisten", "tcp", "-noreset"];
  const [, number] = await world.spawn("Xvfb", options).printed(/^(\d+)\n/);
  Object.assign(world.env, { DISPLAY: `:${number}`, GSETTINGS_BACKEND: "memory" });
}

/** A bus that starts no service by itself, so it has only what a test puts on it. */
export async function startBus(world) {
  const config = world.write(
    "bus.conf",
    `<busconfig>
      <type>session</type>
      <listen>unix:path=${world.env.XDG_RUNTIME_DIR}/bus</listen>
      <policy context="default">
        <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
      </policy>
    </busconfig>`,
  );
  const bus = world.spawn("dbus-daemon", ["--nofork", "--print-address", `--config-file=${config}`]);
  [, world.env.DBUS_SESSION_BUS_ADDRESS] = await bus.printed(/^(.+)\n/);
}

/** A real gnome-keyring on the world's bus. Gives its process, which a test may stop and start again. */
export async function startKeychain(world, { locked = false } = {}) {
  const options = ["--foreground", "--unlock", "--components=secrets"];
  const daemon = world.spawn("gnome-keyring-daemon", options, { input: "password" });
  const service = (method, argument) =>
    send(world, SECRETS, "/org/freedesktop/secrets", `org.freedesktop.Secret.Service.${method}`, argument);
  const [collection] = await eventually("the default keyring", async () =>
    (await service("ReadAlias", "string:default")).match(/\/org\/[\w/]+/),
  );
  if (locked) await service("Lock", `array:objpath:${collection}`);
  return daemon;
}

function nameOnBus(world, name) {
  return eventually(name, () => send(world, name, "/", "org.freedesktop.DBus.Peer.Ping").then(() => true));
}

function send(world, destination, ...call) {
  return world.run("dbus-send", ["--session", "--print-reply=literal", `--dest=${destination}`, ...call]);
}
