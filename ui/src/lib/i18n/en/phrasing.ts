/** Sentences for codes that the host may add to. */
export type ByCode = Partial<Record<string, string>>;

export const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
