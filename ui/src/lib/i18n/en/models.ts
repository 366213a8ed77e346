import type { ModelKind } from "../../api/generated/ModelKind";
import type { ByCode } from "./phrasing";

type ByKind = Record<ModelKind, string>;

const number = (value: number) => value.toLocaleString("en");

export const models = {
  title: "Models",
  hint: "For plugins that you allow. Use an OpenAI-compatible service, or llama.cpp or Ollama on this computer.",
  keywords: "AI LLM OpenAI Ollama llama.cpp API key",
  kinds: { text: "Text model", embed: "Embedding model", image: "Image model" } satisfies ByKind,
  purposes: {
    text: "Answers plugins’ questions.",
    embed: "Indexes text for searching.",
    image: "Makes and edits pictures, for plugins and agents.",
  } satisfies ByKind,
  setUp: "Set up",
  change: "Change",
  test: "Test",
  testing: "Testing…",
  testCosts: "A test makes one picture, which may cost money.",
  url: "Address",
  name: "Model name",
  key: "API key",
  keyOptional: "If the server needs one",
  keyKept: "Leave empty to keep the saved key",
  keyDropped: "The saved key is for the old address, and will be deleted.",
  deleteKey: "Delete the saved key",
  hasKey: "Key saved",
  saved: (kind: string) => `${kind} saved`,
  removeTitle: (model: string) => `Remove ${model}?`,
  removeLoses: "Plugins that need it will fail until you set up another.",
  removeLosesKey: "Its key is deleted from the keychain.",
  removed: (model: string) => `Removed ${model}`,
  works: (ms: number) => `It works, and answered in ${number(ms)} ms.`,
  dimensions: (count: number) => `Its vectors have ${number(count)} dimensions.`,
  picture: "It made a picture.",
  ask: {
    text: "Use this text model?",
    embed: "Use this embedding model?",
    image: "Use this image model?",
  } satisfies ByKind,
  askBody: "What plugins and agents ask of the model will be sent to this address, which may cost money.",
  askKey: "A key will be sent with it.",
  askButton: "Use this model",
  events: {
    used: {
      text: "Asked the text model",
      embed: "Asked the embedding model",
      image: "Asked the image model",
    } satisfies ByKind as ByCode,
    set: (model: string) => `Set up the model ${model}`,
    removed: (model: string) => `Removed the model ${model}`,
    tokens: (input: number, output: number) => `${number(input)} tokens in, ${number(output)} out`,
    outcomes: {
      cancelled: "it was cancelled",
      NO_CANDIDATE: "none is set up in Settings",
      NOT_CONFIGURED: "its address, name or key needs checking in Settings",
      UPSTREAM_UNAVAILABLE: "its server failed or could not be reached",
      RATE_LIMITED: "there were too many calls",
      TIMEOUT: "it took too long",
      BAD_MODEL_OUTPUT: "its reply could not be used",
    } as ByCode,
  },
  use: {
    title: "Model use in the events below",
    who: "Used by",
    others: "You and your agents",
    calls: { text: "Text", embed: "Embeddings", image: "Pictures" } satisfies ByKind,
    input: "Tokens in",
    output: "Tokens out",
  },
};
