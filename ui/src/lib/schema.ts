// A tool's JSON Schema as a form. The schema is the plugin's, so nothing about its shape is assumed.

import { printable } from "./text";

type Scalar = string | number | boolean | null;

/** How one piece of text becomes a value. */
export type Reading =
  { kind: "string" | "number" | "integer" | "json" } | { kind: "choice"; options: Scalar[] };

export interface Field {
  name: string;
  label: string;
  description: string;
  required: boolean;
  /** One value to a line, which together make an array. */
  list: boolean;
  reading: Reading;
  /** What the plugin says it uses when the field is left empty. */
  fallback: unknown;
}

export type Problem = Exclude<Reading["kind"], "string"> | "required";

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const asObject = (value: unknown) => (isObject(value) ? value : {});
const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const asText = (value: unknown) => (typeof value === "string" ? value : "");
const isScalar = (value: unknown): value is Scalar => value === null || typeof value !== "object";

/** Allowing null as well changes nothing for a form, where a field can be left empty. */
function typeOf(schema: Record<string, unknown>): unknown {
  const types = [schema.type].flat().filter((type) => type !== "null");
  return types.length === 1 ? types[0] : undefined;
}

function readingOf(schema: Record<string, unknown>): Reading {
  const [type, options] = [typeOf(schema), asArray(schema.enum)];
  if (options.length > 0) return options.every(isScalar) ? { kind: "choice", options } : { kind: "json" };
  if (type === "boolean") return { kind: "choice", options: [true, false] };
  return { kind: type === "string" || type === "number" || type === "integer" ? type : "json" };
}

/** Required fields first. */
export function fieldsOf(parameters: unknown): Field[] {
  const { properties, required } = asObject(parameters);
  const needed = new Set(asArray(required).filter((name) => typeof name === "string"));
  const schemas = new Map(Object.entries(asObject(properties)));
  return [...new Set([...needed, ...schemas.keys()])].map((name) => {
    const schema = asObject(schemas.get(name));
    const item = readingOf(asObject(schema.items));
    const list = typeOf(schema) === "array" && item.kind !== "json";
    return {
      name,
      label: printable(asText(schema.title) || name),
      description: printable(asText(schema.description).replace(/\s+/g, " ")),
      required: needed.has(name),
      list,
      reading: list ? item : readingOf(schema),
      fallback: schema.default,
    };
  });
}

/** Undefined when the text is not such a value. A choice is given as JSON, or as the bare string. */
export function read(reading: Reading, text: string): unknown {
  switch (reading.kind) {
    case "string":
      return text;
    case "number":
      return Number.isFinite(Number(text)) ? Number(text) : undefined;
    case "integer":
      return Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
    case "choice":
      return reading.options.find((option) => [JSON.stringify(option), option].includes(text.trim()));
    case "json":
      try {
        return JSON.parse(text);
      } catch {
        return undefined;
      }
  }
}

/** The arguments that `texts`, one for each field, stand for. Empty and faulty fields are left out. */
export function argumentsOf(fields: Field[], texts: string[]) {
  const members: [string, unknown][] = [];
  const problems = new Map<Field, Problem>();
  for (const [index, field] of fields.entries()) {
    const text = texts[index] ?? "";
    const pieces = (field.list ? text.split("\n") : [text]).filter((piece) => piece.trim());
    const values = pieces.map((piece) => read(field.reading, piece));
    const { kind } = field.reading;
    if (kind !== "string" && values.includes(undefined)) problems.set(field, kind);
    else if (values.length > 0) members.push([field.name, field.list ? values : values[0]]);
    else if (field.required) problems.set(field, "required");
  }
  return { args: Object.fromEntries(members), problems };
}
