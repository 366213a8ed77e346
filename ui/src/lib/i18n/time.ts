import { language } from "./index.svelte";

const style = { month: "short", day: "numeric", hour: "numeric", minute: "numeric" } as const;
// Making a formatter costs far more than using one.
const formats: Partial<Record<string, Intl.DateTimeFormat>> = {};

export const dateAndTime = (time: number) =>
  (formats[language()] ??= new Intl.DateTimeFormat(language(), style)).format(time);
