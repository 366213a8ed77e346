import type { ByCode } from "./phrasing";

export const cards = {
  title: "Cards",
  hint: "What plugins drew for calls made outside Tasks.",
  from: (plugin: string) => `Card from ${plugin}`,
  working: "Working…",
  older: "Show older cards",
  fewer: "Show fewer",
  picture: "View the picture",
  play: "Play",
  pause: "Pause",
  position: "Position",
  unplayable: "This sound cannot be played.",
  promptFor: (action: string) => `Your message for “${action}”`,
  send: "Send",
  pressed: (action: string) => `You pressed ${action} on a card`,
  hookOutcomes: {
    blocked: "Stopped a message",
    rewritten: "Changed a message",
    rendered: "Replaced a reply with a card",
    "too-long": "Its change to a message was too long, and was ignored",
    timeout: "Did not answer in time, so the message went on unchanged",
    crashed: "Stopped before it answered, so the message went on unchanged",
    fused: "Failed three times in a row, so it no longer sees messages. Switch it off and on to try again.",
  } as ByCode,
};
