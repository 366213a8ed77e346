import type * as en from "./en";

/** English says which words there are, and every other language must have them all. */
export type Messages = typeof en;
