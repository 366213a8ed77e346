import type { Trust } from "../../api/generated/Trust";

export const install = {
  choose: "Choose a file",
  drop: "Drop a .cindy file here",
  dropHint: "You will see what it may do before anything is installed.",
  release: "Drop to review and install",
  working: (file: string) => `Working on ${file}…`,
  failed: (file: string) => `Could not install ${file}`,
  installed: (name: string) => `Installed ${name}`,
  updated: (name: string, version: string) => `Updated ${name} to ${version}`,
  install: "Install",
  update: "Update",
  installTitle: (name: string) => `Install ${name}?`,
  updateTitle: (name: string) => `Update ${name}?`,
  version: (version: string) => `Version ${version}`,
  versions: (from: string, to: string) => `Version ${from} → ${to}`,
  by: (author: string) => `by ${author}`,
  noAuthor: "no author given",
  unverified: "Unverified.",
  unverifiedBody: "Nothing proves who made this plugin. Install it only if you trust where it came from.",
  asks: "What it may do",
  gains: "New in this update",
  refusable: "Switch off anything you would rather not allow. You can change this later.",
  noGains: "This update asks for nothing new.",
  removed: "No longer asked for",
  tools: "Tools for your agents",
  reserved: (id: string) =>
    `I understand that the id “${id}” looks like an official Cindy plugin, and that nothing proves it is one.`,
};

export const trust = {
  levels: {
    unverified: "Unverified",
    bundled: "Comes with Alcove",
    official: "From Cindy’s official repository",
    "verified-publisher": "Verified publisher",
    reviewed: "Reviewed",
  } satisfies Record<Trust, string>,
  signedBy: (name: string) => `Signed by ${name}.`,
  reviewedBy: (name: string) => `Vouched for by ${name}, a reviewer you trust.`,
  unknownSigner: (name: string) => `Signed as “${name}”, with a key that is not among your trusted ones.`,
  unsigned: "Not signed",
  signature: "Signature",
  signerChanged: "This may be from someone else.",
  signerChangedBody:
    "Nothing shows that this copy comes from whoever made the installed one. If you go on, it gets the plugin’s saved secrets and data.",
  title: "Trusted publishers",
  hint: "Plugins signed with one of these keys show as verified.",
  name: "Publisher’s name",
  publicKey: "Public key",
  asReviewer: "A reviewer, who vouches for other people’s plugins",
  publisher: "Publisher",
  reviewer: "Reviewer",
  add: "Trust this key",
  added: (name: string) => `You now trust ${name}`,
  ask: (name: string) => `Trust ${name}?`,
  askPublisher: "Plugins signed with this key will show as verified. Check that the key is really theirs.",
  askReviewer:
    "Any plugin that this key vouches for will show as reviewed. Check that the key is really theirs.",
  removeTitle: (name: string) => `Stop trusting ${name}?`,
  removeLoses: "Plugins that rely on this key will show as unverified. They stay installed.",
  removed: (name: string) => `You no longer trust ${name}`,
};

export const authors = {
  replacing: {
    title: "This is other code under the same id.",
    body: "The installed plugin came from somewhere else. If you go on, the code in this folder takes its place and gets its saved keys and data:",
  },
  folder: {
    title: "Let this agent work on a plugin here?",
    body: "This folder is outside the agent’s working directory. Until it disconnects, the agent can make a plugin there and pack the folder’s files. Installing is a separate question.",
  },
};
