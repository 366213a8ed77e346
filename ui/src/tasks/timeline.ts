import type { ShownEntry } from "../lib/api/generated/ShownEntry";

/** Takes in new and changed entries. One from before the first that is shown stays out, unless `earlier`. */
export function merge(shown: ShownEntry[], changed: ShownEntry[], earlier = false): ShownEntry[] {
  const first = earlier ? 0 : (shown[0]?.index ?? 0);
  const byIndex = new Map([...shown, ...changed].map((entry) => [entry.index, entry]));
  return [...byIndex.values()].filter(({ index }) => index >= first).sort((a, b) => a.index - b.index);
}

type Row<Card> = { key: number; shown: ShownEntry } | { key: string; card: Card };

const isQueued = ({ entry }: ShownEntry) => entry.kind === "message" && entry.status === "queued";

/** Entries and cards in the order that they happened, and then the messages that wait. */
export function timeline<Card extends { id: string; createdAt: number }>(
  entries: ShownEntry[],
  cards: Card[],
): Row<Card>[] {
  const since = entries[0]?.index ? entries[0].at : 0;
  const rows = [
    ...entries.map((shown) => ({
      at: isQueued(shown) ? Number.MAX_VALUE : shown.at,
      key: shown.index,
      shown,
    })),
    ...cards
      .filter(({ createdAt }) => createdAt >= since)
      .map((card) => ({ at: card.createdAt, key: card.id, card })),
  ];
  return rows.sort((a, b) => a.at - b.at);
}
