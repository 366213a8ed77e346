import type { AuditEvent } from "./api/generated/AuditEvent";

const BUCKETS = 30;
const MINUTE = 60_000;
const STEPS = [1, 2, 5, 15, 30, 60, 180, 360, 720, 1440].map((minutes) => minutes * MINUTE);
const DAY = 1440 * MINUTE;

interface Bucket {
  start: number;
  calls: number;
  blocks: number;
}

/** Calls and blocks in equal spans, the shortest round ones that reach from the first event to now. */
export function timeline(entries: AuditEvent[], now: number): Bucket[] {
  const counted = entries.filter(({ event }) => event === "call" || event === "refused");
  // The clock may have been set back, so the order of the log proves nothing.
  const times = [now, ...counted.map(({ time }) => time)];
  const end = Math.max(...times);
  const least = (end - Math.min(...times)) / (BUCKETS - 1);
  const step = STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
  const intoLast = (end - new Date(end).setHours(0, 0, 0, 0)) % step;
  const first = end - intoLast - (BUCKETS - 1) * step;
  const buckets = Array.from({ length: BUCKETS }, (_, index) => ({
    start: first + index * step,
    calls: 0,
    blocks: 0,
  }));
  for (const { event, time } of counted) {
    const bucket = buckets[Math.floor((time - first) / step)];
    if (bucket) bucket[event === "call" ? "calls" : "blocks"]++;
  }
  return buckets;
}
