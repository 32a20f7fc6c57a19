// The same client on connect-web, as `sidecall/client` has it.
import { createChatOverlay } from "sidecall/client";
import { receive as receiveWith } from "./sidecall.mjs";

export { record } from "./sidecall.mjs";

export function receive(scenario, onValue) {
  return receiveWith(scenario, onValue, createChatOverlay);
}
