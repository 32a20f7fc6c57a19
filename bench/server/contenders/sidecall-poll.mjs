import { poll } from "../rpc.mjs";
import { ask as askBy } from "./sidecall.mjs";

export { serve } from "./sidecall.mjs";

export function ask(connection, question, onText) {
  return askBy(connection, question, onText, poll);
}
