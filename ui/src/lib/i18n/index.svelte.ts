import type { Locale } from "../api/generated/Locale";
import { en, type Messages } from "./en";
import { zhCN } from "./zh-CN";

let locale = $state<Locale>(systemLocale());

export function systemLocale(): Locale {
  const nearest: Partial<Record<string, Locale>> = { zh: "zh-CN", ja: "ja", ko: "ko" };
  return nearest[navigator.language.slice(0, 2)] ?? "en";
}

export function setLocale(next: Locale) {
  locale = next;
}

/** Plugins have four languages; the window has two of them. */
export const language = () => (locale === "zh-CN" ? "zh-CN" : "en");

export const t = (): Messages => (language() === "zh-CN" ? zhCN : en);
