// What the audit log says of model calls.

import type { Line } from "./activity";
import type { AuditEvent } from "./api/generated/AuditEvent";
import type { ModelKind } from "./api/generated/ModelKind";
import type { Messages } from "./i18n/messages";

export const MODEL_KINDS = ["text", "embed", "image"] as const satisfies ModelKind[];

export interface ModelUse extends Record<ModelKind, number> {
  /** Empty for the user's own tests and agents' pictures. */
  plugin: string;
  input: number;
  output: number;
}

/** Counts the calls that were sent, for each plugin. The busiest is first. */
export function modelUse(entries: AuditEvent[]): ModelUse[] {
  const uses = new Map<string, ModelUse>();
  for (const entry of entries) {
    const kind = entry.event === "model" && entry.model && MODEL_KINDS.find((kind) => kind === entry.kind);
    if (!kind) continue;
    const plugin = entry.plugin ?? "";
    const use = uses.get(plugin) ?? { plugin, text: 0, embed: 0, image: 0, input: 0, output: 0 };
    use[kind] += 1;
    use.input += Number(entry.input_tokens ?? 0);
    use.output += Number(entry.output_tokens ?? 0);
    uses.set(plugin, use);
  }
  const calls = ({ text, embed, image }: ModelUse) => text + embed + image;
  return [...uses.values()].sort((one, other) => calls(other) - calls(one));
}

/** `get` gives a field of a `model` event. */
export function describeModelCall(get: (name: string) => string, { events, models }: Messages): Line {
  const [via, outcome, ms] = [get("via"), get("outcome"), get("ms")];
  const [input, output] = [get("input_tokens"), get("output_tokens")];
  const trouble = outcome !== "ok";
  const details = [
    via === "window" || via === "terminal"
      ? events.callers[via]
      : via && (get("agent") || events.callers.unnamed),
    get("model"),
    trouble ? (models.events.outcomes[outcome] ?? events.failed(outcome)) : "",
    (input || output) && models.events.tokens(Number(input), Number(output)),
    ms && events.took(ms),
  ];
  return {
    sentence: models.events.used[get("kind")] ?? get("kind"),
    details: details.filter(Boolean),
    trouble,
  };
}
