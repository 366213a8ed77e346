import type { Placement } from "./api/generated/Placement";
import type { Rect } from "./api/generated/Rect";

export const pageKey = ({ id, surface }: Pick<Placement, "id" | "surface">) => `${id}/${surface}`;

/** Rounds inwards, so that a page never covers its frame. A box with no area has no place. */
export function rectWithin(box: Pick<DOMRect, "left" | "top" | "right" | "bottom">): Rect | null {
  const [x, y] = [Math.ceil(box.left), Math.ceil(box.top)];
  const [width, height] = [Math.floor(box.right) - x, Math.floor(box.bottom) - y];
  return width > 0 && height > 0 ? { x, y, width, height } : null;
}

/** A page exists once, though a dialog and the screen behind it may both want it. The visible slot wins. */
export function onePerPage(wanted: Iterable<Placement>): Placement[] {
  const pages = new Map<string, Placement>();
  for (const placement of wanted) {
    if (!pages.get(pageKey(placement))?.rect) pages.set(pageKey(placement), placement);
  }
  return [...pages.values()];
}
