import type { SourceKind } from "../../api/generated/SourceKind";
import { count } from "./phrasing";

export const upkeep = {
  troubles: {
    crashed: "It crashed three times, and stays stopped until you reload it.",
    changed:
      "Its files are not the ones that were installed, so it is stopped. Repair puts them back, and keeps its secrets, settings and data.",
    unreadable:
      "Alcove cannot read or trust its record of this plugin. Restore makes a new one, and keeps its secrets, settings and data.",
    locked:
      "The key that protects its record is in a keychain that is locked or not answering. Until then, nothing can leave its sandbox.",
  },
  repair: "Repair",
  restore: "Restore",
  repaired: (name: string) => `Repaired ${name}`,
  changes: "What changed on disk",
  changeKinds: { modified: "Changed", missing: "Missing", added: "Added", link: "Not a plain file" },
  parts: { content: "The plugin’s files", skills: "Its skills", package: "The kept package" },
  source: "Source",
  sources: {
    file: "A file",
    folder: "A folder",
    draft: "Its author’s folder",
    example: "Alcove’s examples",
    cindy: "Imported from Cindy",
    market: "A market",
    recovered: "Restored from the kept package",
  } satisfies Record<SourceKind, string>,
  rollBack: "Roll back",
  rollBackTitle: (name: string) => `Roll back ${name}?`,
  rollBackLoses: (version: string) => `Version ${version} is replaced by the one that you had before it.`,
  rollBackKeeps: "Its secrets, settings and data are kept as they are now.",
  rolledBack: (name: string, version: string) => `Rolled ${name} back to ${version}`,
  deleteLibrary: (size: string) =>
    `Also delete its library, the files and databases that it has collected (${size}). Otherwise it is kept for a later install.`,
};

export const batch = {
  recover: {
    title: "Restore these plugins?",
    body: "Alcove’s records of them are lost or damaged. Check what each may do. Their secrets, settings and data are kept.",
    confirm: "Restore",
    done: "Restored plugins",
  },
  import: {
    title: "Import these plugins from Cindy?",
    body: "They come with their settings and files, and gain no permission. Nothing in Cindy is changed.",
    confirm: "Import",
    done: "Imported from Cindy",
  },
  reserved: "Its id looks like an official Cindy plugin’s, and nothing proves that it is one.",
  skipped: "Left out",
  nothing: "No plugin was added.",
  enterAgain: (labels: string[]) => `Enter again: ${labels.join(", ")}`,
  cindy: "Import from Cindy",
  cindyHint: "Bring over your plugins, with their settings and files.",
  found: (number: number) => `${count(number, "plugin")} in Cindy`,
  account: (owner: string) => `Account ${owner}`,
  local: "Not signed in",
  notFound: "If Cindy keeps its data somewhere unusual, choose that folder.",
  importing: "Importing from Cindy…",
  failed: "Could not import from Cindy",
};
