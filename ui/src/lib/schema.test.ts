import { expect, test } from "vitest";
import { argumentsOf, fieldsOf } from "./schema";

function check(schema: unknown, text: string, required = false) {
  const fields = fieldsOf({ properties: { a: schema }, required: required ? ["a"] : [] });
  const { args, problems } = argumentsOf(fields, [text]);
  return problems.size > 0 ? [...problems.values()][0] : args;
}

test.each([
  [{ type: "string" }, " 12 ", { a: " 12 " }],
  [{ type: ["string", "null"] }, "null", { a: "null" }],
  [{ type: "string" }, "", {}],
  [{ type: "number" }, "-1.5", { a: -1.5 }],
  [{ type: "number" }, "1,5", "number"],
  [{ type: "integer" }, "0", { a: 0 }],
  [{ type: "integer" }, "1.5", "integer"],
  [{ type: "integer" }, "9007199254740993", "integer"],
  [{ type: "boolean" }, "false", { a: false }],
  [{ enum: [1, "one", null] }, "null", { a: null }],
  [{ enum: ["", "a"] }, '""', { a: "" }],
  [{ type: "array", items: { type: "integer" } }, "1\n\n2\n", { a: [1, 2] }],
  [{ type: "array", items: { type: "integer" } }, "1\ntwo", "integer"],
  [{ type: "array", items: { enum: ["x", "y"] } }, "y\nx", { a: ["y", "x"] }],
  [{ type: "array", items: { enum: ["x", "y"] } }, "z", "choice"],
  [{ type: "array", items: { type: "object" } }, '[{"b":1}]', { a: [{ b: 1 }] }],
  [{ type: ["string", "number"] }, "word", "json"],
  [true, "null", { a: null }],
])("%j reads %j", (schema, text, expected) => {
  expect(check(schema, text)).toEqual(expected);
});

test("a required field must not be blank", () => {
  expect(check({ type: "string" }, " ", true)).toBe("required");
});

test.each([
  [undefined, []],
  [{ properties: [], required: "a" }, []],
  [{ properties: { a: null, b: { title: 7 } }, required: ["b", "c", 1] }, ["b", "c", "a"]],
  [{ properties: { a: { title: "<b>\u202E" } } }, ["<b>\uFFFD"]],
])("%j has the fields %j", (schema, labels) => {
  expect(fieldsOf(schema).map(({ label }) => label)).toEqual(labels);
});

test("a field may have any name", () => {
  const fields = fieldsOf(JSON.parse('{"properties": {"__proto__": {"type": "integer"}}}'));
  expect(JSON.stringify(argumentsOf(fields, ["1"]).args)).toBe('{"__proto__":1}');
});
