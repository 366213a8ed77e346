import type { Appearance } from "../../api/generated/Appearance";
import type { Health } from "../../api/generated/Health";
import type { Topic } from "../../api/generated/Topic";

export const settings = {
  language: "Language",
  systemLanguage: "System",
  pluginsOnly: (language: string) => `${language} (plugins only)`,
  appearance: "Appearance",
  appearances: { system: "System", light: "Light", dark: "Dark" } satisfies Record<Appearance, string>,
  secrets: "Where secrets are kept",
  version: "Version",
};

export const node = {
  title: "Node.js",
  hint: "Runs plugins’ helper programs.",
  version: (version: string) => `Node.js ${version}`,
  none: "No usable Node.js",
  automatic: "Found automatically",
  chosen: "Set by you",
  path: "Path to another node program",
  use: "Use this one",
  reset: "Back to automatic",
};

export const profiles = {
  title: "Profile",
  hint: "Each profile has its own plugins, secrets and data.",
  current: "In use",
  switch: "Switch",
  switchTo: (name: string) => `Switch to ${name}`,
  name: "Name of a new profile",
  create: "Create profile",
  taken: (name: string) => `There is already a profile named ${name}.`,
  ask: (name: string) => `Switch to the profile ${name}?`,
  askBody:
    "Alcove restarts, and whatever plugins are doing stops. Everything in the present profile is kept.",
};

export const doctor = {
  title: "Checks",
  again: "Check again",
  checking: "Checking…",
  checked: "Checked again",
  topics: {
    display: "Display",
    sandbox: "Sandbox",
    keychain: "Keychain",
    receipts: "Plugin records",
    proxy: "Proxy",
    certificates: "Certificates",
    node: "Node.js",
  } satisfies Record<Topic, string>,
  health: { good: "Good", limited: "Limited", broken: "Not working" } satisfies Record<Health, string>,
};
