import { expect, test } from "vitest";
import { excerpt, fileName, fill, matches, ranked } from "./text";

test.each([
  ["Connect to {host}.", { host: "a.test" }, "Connect to a.test."],
  ["“{label}” goes to {hosts}", { label: "{hosts}", hosts: "a.test" }, "“{hosts}” goes to a.test"],
  ["{label}", { label: "$& $1" }, "$& $1"],
  ["{missing}", {}, "{missing}"],
])("fills %s with %o", (sentence, facts, filled) => {
  expect(fill(sentence, facts)).toBe(filled);
});

test.each([
  ["/home/a/笔记.cindy", "笔记.cindy"],
  ["/home/a/folder/", "folder"],
  ["C:\\plugins\\a.cindy", "a.cindy"],
  ["/tmp/a\u202Ecod\n.cindy", "a\uFFFDcod\uFFFD.cindy"],
])("names %j", (path, name) => {
  expect(fileName(path)).toBe(name);
});

test.each([
  ["", true],
  [" SEARCH  web", true],
  ["web mail", false],
  ["null", false],
])("filters by %j", (query, found) => {
  expect(matches(query, "Web", null, "Searches pages")).toBe(found);
});

test.each([
  ["a\r\n\tb\u202E", "a\n\tb\uFFFD"],
  ["1234567", "123456…"],
])("shows the start of %j", (text, shown) => {
  expect(excerpt(text, 6)).toBe(shown);
});

test("a match in the title comes before one elsewhere", () => {
  const items = [
    { title: "Mail", hint: "", keywords: "sends notes" },
    { title: "Open Notes", hint: "" },
    { title: "Clock", hint: "" },
    { title: "Notes", hint: "" },
  ];
  expect(ranked("note", items).map(({ title }) => title)).toEqual(["Notes", "Open Notes", "Mail"]);
});
