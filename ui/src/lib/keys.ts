/** WebKit ends a composition before it sends the Enter that ended it, which then has this code. */
const COMPOSING_KEY_CODE = 229;

/** Whether the key belongs to an input method. */
export const isComposing = (event: KeyboardEvent) =>
  event.isComposing || event.keyCode === COMPOSING_KEY_CODE;
