/** The AI SDK spec that users of this Node get: the packages for v4 need Node 22. */
export const spec = Number.parseInt(process.versions.node, 10) >= 22 ? "v4" : "v3";

const load = (name: string) => import(`@ai-sdk/${name}${spec === "v4" ? "-v4" : ""}`);

export const { createAnthropic } = await load("anthropic");
export const { createGoogleGenerativeAI } = await load("google");
export const { createOpenAI } = await load("openai");
export const { createOpenAICompatible } = await load("openai-compatible");
export const { createAmazonBedrock } = await load("amazon-bedrock");
export const { createGateway } = await load("gateway");
// Its package for v4 needs another version of `ai` beside it.
export { createOpenRouter } from "@openrouter/ai-sdk-provider";
