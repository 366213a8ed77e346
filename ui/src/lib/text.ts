/** Replaces each `{name}` in one pass, so that a fact which looks like a placeholder stays as it is. */
export function fill(sentence: string, facts: Partial<Record<string, string>>): string {
  return sentence.replace(/\{(\w+)\}/g, (placeholder, name: string) => facts[name] ?? placeholder);
}

/** Makes visible the control and direction characters with which a name could pass for another. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "\uFFFD");
}

export function fileName(path: string): string {
  return printable(path.split(/[/\\]/).findLast(Boolean) ?? path);
}

export function matches(query: string, ...texts: (string | null | undefined)[]): boolean {
  const haystack = texts.join("\n").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => haystack.includes(word));
}
