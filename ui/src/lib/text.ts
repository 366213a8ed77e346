/** Replaces each `{name}` in one pass, so that a fact which looks like a placeholder stays as it is. */
export function fill(sentence: string, facts: Partial<Record<string, string>>): string {
  return sentence.replace(/\{(\w+)\}/g, (placeholder, name: string) => facts[name] ?? placeholder);
}

/** Makes visible the control and direction characters with which a name could pass for another. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD");
}

/** The start of a text of many lines, made printable but for its line breaks and tabs. */
export function excerpt(text: string, length: number): string {
  const start = text
    .slice(0, length)
    .replaceAll("\r\n", "\n")
    .replace(/[^\n\t]+/g, printable);
  return text.length > length ? `${start}…` : start;
}

export function fileName(path: string): string {
  return printable(path.split(/[/\\]/).findLast(Boolean) ?? path);
}

export function fileSize(bytes: number, language: string): string {
  const [unit, size] =
    bytes >= 1e9 ? ["gigabyte", 1e9] : bytes >= 1e6 ? ["megabyte", 1e6] : ["kilobyte", 1e3];
  return Math.max(0.1, bytes / size).toLocaleString(language, {
    style: "unit",
    unit,
    maximumFractionDigits: 1,
  });
}

export function matches(query: string, ...texts: (string | null | undefined)[]): boolean {
  const haystack = texts.join("\n").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => haystack.includes(word));
}

/** What matches, best first: by the start of its title, by its title, then by anything else. */
export function ranked<T extends { title: string; hint: string; keywords?: string }>(
  query: string,
  items: T[],
): T[] {
  const start = query.trim().toLowerCase();
  const rank = ({ title }: T) => (title.toLowerCase().startsWith(start) ? 0 : matches(query, title) ? 1 : 2);
  return items
    .filter(({ title, hint, keywords }) => matches(query, title, hint, keywords))
    .sort((a, b) => rank(a) - rank(b));
}
