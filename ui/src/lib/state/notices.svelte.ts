// What the window tells the user of its own accord: toasts, and dialogs that wait in line.

import type { AgentRegistration } from "../api/generated/AgentRegistration";
import type { Batch } from "../api/generated/Batch";
import type { Failure } from "../api/generated/Failure";
import type { PluginName } from "../api/generated/PluginName";
import type { Tone } from "../api/generated/Tone";
import { failureOf } from "../api/host";
import { t } from "../i18n/index.svelte";

const TOAST_MS = 5000;
/** A plugin's can be long, and nobody is waiting for it. */
const PLUGIN_TOAST_MS = 12_000;
const TOASTS_SHOWN = 3;

export type Notice =
  | { kind: "failure"; title: string; failure: Failure }
  | {
      kind: "destroy";
      title: string;
      consequences: string[];
      button: string;
      /** Nothing is lost, so the button is not red. */
      harmless?: boolean;
      /** The label of a checkbox, which starts unticked. */
      option?: string;
      run: (ticked: boolean) => Promise<unknown>;
    }
  | { kind: "batch"; of: "recover" | "import"; batch: Batch }
  | { kind: "agent-added"; registration: AgentRegistration }
  | { kind: "keychain"; plugin: PluginName }
  | { kind: "preview"; plugin: PluginName; file: string };

interface Toast {
  text: string;
  tone?: Tone;
  /** The plugin that it comes from. */
  from?: PluginName;
}

class Notices {
  dialogs = $state.raw<Notice[]>([]);
  toasts = $state.raw<Toast[]>([]);
  /** What is under way, in words. */
  work = $state.raw<{ text: string }[]>([]);
  #awaitingQuiet: (() => void)[] = [];

  show(notice: Notice) {
    // A plugin can cause previews and keychain notices at will, and a failure can recur: none may pile up.
    const topic = (of: Notice) => (of.kind === "failure" ? JSON.stringify(of) : of.kind);
    if (!this.dialogs.some((waiting) => topic(waiting) === topic(notice))) {
      this.dialogs = [...this.dialogs, notice];
    }
  }

  close(notice: Notice) {
    this.dialogs = this.dialogs.filter((waiting) => waiting !== notice);
    if (this.dialogs.length === 0) for (const resume of this.#awaitingQuiet.splice(0)) resume();
  }

  /** Resolves once the user has closed every notice. */
  async allClosed() {
    if (this.dialogs.length > 0) await new Promise<void>((resume) => this.#awaitingQuiet.push(resume));
  }

  toast(text: string, about: Omit<Toast, "text"> = {}) {
    const toast = { text, ...about };
    this.toasts = [
      ...this.toasts.filter((shown) => shown.text !== text || shown.from?.id !== about.from?.id),
      toast,
    ].slice(-TOASTS_SHOWN);
    setTimeout(
      () => (this.toasts = this.toasts.filter((shown) => shown !== toast)),
      about.from ? PLUGIN_TOAST_MS : TOAST_MS,
    );
  }

  async during<T>(text: string, job: Promise<T>): Promise<T> {
    const work = { text };
    this.work = [...this.work, work];
    try {
      return await job;
    } finally {
      this.work = this.work.filter((other) => other !== work);
    }
  }
}

export const notices = new Notices();

/** Runs an action so that it never fails in silence. Resolves to whether it succeeded. */
export async function attempt(action: () => Promise<unknown>, title?: string): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (error) {
    const failure = failureOf(error);
    if (failure) notices.show({ kind: "failure", title: title ?? t().common.failed, failure });
    return false;
  }
}
