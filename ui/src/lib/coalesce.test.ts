import { expect, test } from "vitest";
import { coalesce } from "./coalesce";

const settle = () => new Promise((resolve) => setTimeout(resolve));

test("calls made during a run wait for one more run, which starts after it", async () => {
  const finishers: (() => void)[] = [];
  const settled: string[] = [];
  const run = coalesce(() => new Promise<void>((finish) => finishers.push(finish)));
  const call = (name: string) => void run().then(() => settled.push(name));

  call("first");
  await settle();
  call("second");
  call("third");
  await settle();
  expect(finishers).toHaveLength(1);

  finishers[0]?.();
  await settle();
  expect(settled).toEqual(["first"]);

  finishers[1]?.();
  await settle();
  expect(settled).toEqual(["first", "second", "third"]);
  expect(finishers).toHaveLength(2);
});

test("a failed run does not stop the next", async () => {
  let runs = 0;
  const run = coalesce(async () => {
    if (++runs === 1) throw new Error("once");
  });
  await expect(run()).rejects.toThrow("once");
  await run();
  expect(runs).toBe(2);
});
