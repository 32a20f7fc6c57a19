// The user's message tells the mock model what to do, so the two processes need no other agreement.
import { deltaLength, prose } from "../prose.mjs";

/** An interval of 0 gives every delta at once. A script that stays open ends only when it is released. */
export function questionFor({ id, deltas, intervalMs = 0, staysOpen = false }) {
  return JSON.stringify([id, deltas, intervalMs, staysOpen]);
}

export function scriptFrom(question) {
  const [id, deltas, intervalMs, staysOpen] = JSON.parse(question);
  return { id, deltas, intervalMs, staysOpen };
}

export function answerTo({ id, deltas }) {
  return prose(deltas * deltaLength, id);
}
