import { setTimeout as sleep } from "node:timers/promises";

/** Only a failing test waits this long, so it is generous enough for a loaded machine. */
export const PATIENCE = 60_000;

/** Polls until `probe` returns something truthy without throwing, and gives that back. */
export async function eventually(what, probe, patience = PATIENCE) {
  const deadline = Date.now() + patience;
  for (;;) {
    let cause;
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`, { cause });
    await sleep(25);
  }
}
