// Loopback servers that speak the providers' wire formats, for testing through the real provider packages.
// Their rules come from provider docs and reported errors; the error messages are paraphrases.
import { anthropic } from "./anthropic.js";
import { bedrock, mistral } from "./gateways.js";
import { gemini } from "./gemini.js";
import { openaiChat, openaiCompatible, openrouter } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import type { Provider } from "./provider.js";

export { usage } from "./events.js";
export { spec } from "./packages.js";
export type { Provider, Reply } from "./provider.js";
export { startProvider } from "./server.js";
export { anthropic, bedrock, gemini, mistral, openaiCompatible, openaiResponses, openrouter };

export const providers: Provider[] = [
  openaiResponses,
  openaiChat,
  openaiCompatible,
  mistral,
  bedrock,
  anthropic,
  gemini,
];
