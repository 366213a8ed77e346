import { count } from "./phrasing";

export const common = {
  cancel: "Cancel",
  close: "Close",
  done: "Done",
  allow: "Allow",
  save: "Save",
  remove: "Remove",
  open: "Open",
  reload: "Reload",
  retry: "Try again",
  dismiss: "Dismiss",
  chooseFolder: "Choose a folder",
  copy: "Copy",
  copied: "Copied",
  filter: "Filter",
  more: "Show more",
  noMatch: "Nothing matches this filter.",
  failed: "That did not work",
  failedFor: (name: string) => `That did not work for ${name}`,
  named: (action: string, name: string) => `${action} ${name}`,
};

export const nav = {
  label: "Main",
  plugins: "Plugins",
  discover: "Discover",
  tasks: "Tasks",
  activity: "Activity",
  agents: "Agents",
  settings: "Settings",
};

export const search = {
  open: "Search",
  title: "Find a plugin or action",
  results: "Results",
  found: (shown: number, all: number) =>
    all === 0 ? "Nothing found" : shown < all ? `${shown} of ${all} results` : count(all, "result"),
  keys: "↑↓ to choose · Enter to go · Esc to close",
  screen: "Screen",
  plugin: "Plugin",
  action: "Action",
  install: "Install a plugin",
  panel: (name: string) => `Panel of ${name}`,
  page: (name: string) => `Page of ${name}`,
  turnOn: (name: string) => `Turn on ${name}`,
  turnOff: (name: string) => `Turn off ${name}`,
  turnedOn: (name: string) => `Turned on ${name}`,
  turnedOff: (name: string) => `Turned off ${name}`,
  setting: (name: string, value: string) => `${name}: ${value}`,
  // Other words for the same things.
  enable: "enable",
  disable: "disable",
  theme: "theme mode",
};

export const pages = {
  dock: "Panels",
  closePanel: "Close panel",
  maximize: "Maximise panel",
  unmaximize: "Restore panel size",
  minimize: "Minimise panel",
  minimized: "Minimised panels",
  restore: (title: string) => `Restore ${title}`,
  resize: "Resize panel",
  from: (name: string) => `Page from ${name}`,
  failed: "This page stopped working",
  imageBlocked: (host: string) => `Images from ${host} are blocked, since loading them can send data there.`,
  allowHost: "Allow this host",
  allowAnyHost: "Allow any host",
  previewTitle: (name: string) => `Media from ${name}`,
  previewFailed: "This file cannot be shown here.",
  detach: "Move panel to its own window",
  windowTitle: (name: string) => `Plugin panel: ${name}`,
};
