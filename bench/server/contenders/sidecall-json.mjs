import { ask as askIn } from "./sidecall.mjs";

export { serve } from "./sidecall.mjs";

export function ask(connection, question, onText) {
  return askIn({ ...connection, format: "json" }, question, onText);
}
