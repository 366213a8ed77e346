import { expect, test } from "vitest";
import type { Placement } from "./api/generated/Placement";
import { onePerPage, rectWithin } from "./placement";

test.each([
  [
    { left: 10.2, top: 5, right: 110.9, bottom: 55.5 },
    { x: 11, y: 5, width: 99, height: 50 },
  ],
  [{ left: 0, top: 0, right: 0, bottom: 0 }, null],
  [{ left: 0.5, top: 0, right: 1.2, bottom: 40 }, null],
])("a page fits inside %o", (box, rect) => {
  expect(rectWithin(box)).toEqual(rect);
});

test("a page that two slots want goes to the visible one, in either order", () => {
  const hidden: Placement = { id: "notes", surface: "settings", rect: null };
  const visible: Placement = { ...hidden, rect: { x: 0, y: 0, width: 9, height: 9 } };
  const panel: Placement = { ...hidden, surface: "panel" };
  expect(onePerPage([hidden, visible, panel])).toEqual([visible, panel]);
  expect(onePerPage([visible, hidden, panel])).toEqual([visible, panel]);
});
