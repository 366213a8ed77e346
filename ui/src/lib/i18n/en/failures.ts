import type { ByCode } from "./phrasing";

/** Shown above the host's own message, which is in English. */
export const failures = {} as ByCode;
