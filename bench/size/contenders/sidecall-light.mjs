export { createChatOverlay } from "sidecall/light";
