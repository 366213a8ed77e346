// The host's requests about models, each with its own reply.

import type { KeyChange } from "./generated/KeyChange";
import type { ModelEndpoint } from "./generated/ModelEndpoint";
import type { ModelKind } from "./generated/ModelKind";
import type { ModelTest } from "./generated/ModelTest";
import { requestFamily } from "./host";

const ask = requestFamily("model");

export const listModels = () => ask<ModelEndpoint[]>("list");
export const setModel = (set: { kind: ModelKind; url: string; model: string; key: KeyChange }) =>
  ask<ModelEndpoint>({ set });
export const removeModel = (kind: ModelKind) => ask({ remove: { kind } });
export const testModel = (kind: ModelKind) => ask<ModelTest>({ test: { kind } });
