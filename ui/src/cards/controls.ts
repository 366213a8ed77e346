// WebKit runs no listener in a frame without scripts, not even the shell's. So the shell lays controls of its own
// over the elements that can be pressed, and nothing in a card can fake a press.

import { printable } from "../lib/text";
import { BLOBS } from "./frame";

const PRESSABLE = "[data-ghost-action], [data-ghost-link], [data-ghost-audio], img";
const MAX_LABEL = 200;

type Purpose =
  | { kind: "action"; action: string; placeholder: string | undefined }
  | { kind: "link"; url: string }
  | { kind: "audio"; file: string; seconds: number }
  | { kind: "picture"; file: string };

export type Control = Purpose & { element: HTMLElement; label: string; disabled: boolean };

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

function purposeOf(element: HTMLElement): Purpose | undefined {
  const { ghostAction, ghostPrompt, ghostLink, ghostAudio, ghostAudioDuration } = element.dataset;
  if (ghostAction) return { kind: "action", action: ghostAction, placeholder: ghostPrompt };
  if (ghostLink) return { kind: "link", url: ghostLink };
  if (ghostAudio) {
    return { kind: "audio", file: ghostAudio.slice(BLOBS.length), seconds: Number(ghostAudioDuration ?? 0) };
  }
  if (element.parentElement?.closest(PRESSABLE)) return undefined;
  return { kind: "picture", file: element.getAttribute("src")?.split("/").at(-1) ?? "" };
}

function labelOf(element: HTMLElement) {
  const picture = element.matches("img") ? element : element.querySelector("img");
  const words =
    element.getAttribute("aria-label") || element.innerText.trim() || picture?.getAttribute("alt");
  return printable((words ?? "").replaceAll(/\s+/g, " ")).slice(0, MAX_LABEL);
}

/** In document order, so that an inner control comes to lie on top of an outer one. */
export function findControls(page: Document): Control[] {
  const controls = [...page.body.querySelectorAll<HTMLElement>(PRESSABLE)].flatMap((element) => {
    const purpose = purposeOf(element);
    if (!purpose || element.getClientRects().length === 0) return [];
    if (getComputedStyle(element).visibility !== "visible") return [];
    return [{ ...purpose, element, label: labelOf(element), disabled: !!element.closest(":disabled") }];
  });
  // The shell's controls are the ones that take the focus, and that a screen reader should find.
  for (const button of page.querySelectorAll("button")) button.tabIndex = -1;
  for (const { element, kind } of controls) {
    if (kind !== "picture") element.setAttribute("aria-hidden", "true");
  }
  return controls;
}

/** The visible part of an element, a box for each line that it is on. */
export function boxesOf(element: HTMLElement): Box[] {
  const { body, documentElement: root } = element.ownerDocument;
  const clips = [new DOMRect(0, 0, root.clientWidth, root.clientHeight)];
  for (let outer = element.parentElement; outer && outer !== body; outer = outer.parentElement) {
    if (getComputedStyle(outer).overflow !== "visible") clips.push(outer.getBoundingClientRect());
  }
  return [...element.getClientRects()].map((line) => {
    const edges = (side: "left" | "top" | "right" | "bottom") => [line, ...clips].map((rect) => rect[side]);
    const [left, top] = [Math.max(...edges("left")), Math.max(...edges("top"))];
    const [right, bottom] = [Math.min(...edges("right")), Math.min(...edges("bottom"))];
    return { left, top, width: Math.max(0, right - left), height: Math.max(0, bottom - top) };
  });
}
