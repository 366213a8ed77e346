import type { KeychainState } from "../../api/generated/KeychainState";

export const credentials = {
  sentTo: (hosts: string) => `Sent only to ${hosts}`,
  sentToWorker: "Given to the plugin’s own program on this computer",
  sentToConnection: "Each token is sent only to its own host",
  saved: "Saved",
  expired: "Expired",
  paste: "Paste it here",
  replace: "Paste a new one to replace it",
  help: "Where do I get this?",
  signIn: "Sign in",
  signingIn: "Finish signing in in your browser.",
  host: "Host",
  token: "Token",
  addConnection: "Add connection",
  savedToast: (label: string, name: string) => `Saved ${label} for ${name}`,
  removeTitle: (label: string) => `Remove ${label}?`,
  removeLoses: (name: string) => `Alcove will forget it, and ${name} cannot use it until you enter it again.`,
  signOutLoses: (name: string) => `${name} cannot use this account until you sign in again.`,
  removed: (label: string) => `Removed ${label}`,
  onSettingsPage: "Set this on the plugin’s own settings page.",
  openSettings: "Open its settings",
  or: "or",
};

export const keychain = {
  states: {
    ready: "In this computer’s keychain.",
    "vault-ready": "In a vault encrypted with your passphrase.",
    absent:
      "This computer has no keychain. Alcove can keep secrets in a vault encrypted with a passphrase instead.",
    unreachable: "The keychain that holds your secrets is not answering. Start it, then try again.",
    locked: "Your keychain is locked, or Alcove was denied access. Try again, and unlock it when asked.",
    "vault-locked": "Your vault is locked. Enter its passphrase to use your secrets.",
  } satisfies Record<KeychainState, string>,
  checking: "Checking the keychain…",
  lookAgain: "Look for a keychain again",
  unchanged: "The keychain is still not available.",
  passphrase: "Passphrase",
  repeat: "Repeat the passphrase",
  mismatch: "The two passphrases differ. Type them again.",
  noRecovery: "You will enter it each time Alcove starts. It cannot be recovered.",
  create: "Create vault",
  unlock: "Unlock",
  neededTitle: (name: string) => `${name} could not save a secret`,
  nowReady: "Secrets can be kept now. Enter yours again on the plugin’s page.",
};
