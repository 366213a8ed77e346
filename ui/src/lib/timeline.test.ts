import { expect, test } from "vitest";
import type { AuditEvent } from "./api/generated/AuditEvent";
import { timeline } from "./timeline";

const MINUTE = 60_000;
const now = new Date(2030, 0, 15, 12, 7, 30).getTime();
const ago = (minutes: number, event: string) => ({ time: now - minutes * MINUTE, event }) as AuditEvent;

test.each([
  [0, 1],
  [29, 1],
  [30, 2],
  [-30, 2],
  [24 * 60, 60],
  [100 * 24 * 60, 4 * 24 * 60],
])("an event %i minutes ago gives spans of %i minutes, and none is lost", (age, minutes) => {
  const buckets = timeline([ago(age, "refused"), ago(0, "call"), ago(0, "call"), ago(9e6, "fetch")], now);
  expect((buckets[1]?.start ?? 0) - (buckets[0]?.start ?? 0)).toBe(minutes * MINUTE);
  expect(buckets.flatMap(({ calls }) => calls || [])).toEqual([2]);
  const blocked = buckets.filter(({ blocks }) => blocks > 0);
  expect(blocked).toEqual([buckets.findLast(({ start }) => start <= now - age * MINUTE)]);
});
