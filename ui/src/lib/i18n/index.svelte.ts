import type { Locale } from "../api/generated/Locale";
import * as en from "./en";
import type { Messages } from "./messages";
import * as zhCN from "./zh-CN";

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

export const languageChoices = (): [Locale | null, string][] => [
  [null, t().settings.systemLanguage],
  ["en", "English"],
  ["zh-CN", "简体中文"],
  ["ja", t().settings.pluginsOnly("日本語")],
  ["ko", t().settings.pluginsOnly("한국어")],
];

export const t = (): Messages => (language() === "zh-CN" ? zhCN : en);
