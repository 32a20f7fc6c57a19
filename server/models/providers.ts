// What differs by provider. Each row says where its facts come from.
import type { LanguageModel, ProviderMetadata } from "./language-model.js";

export interface Traits {
  /** Put on a message, this asks the provider to cache the prompt up to that message's end. */
  cacheMark?: ProviderMetadata;
  /** Rewrites a file's name, for a provider that refuses ordinary ones. `id` is unique in the prompt. */
  fileName?: (name: string, id: string) => string;
  /** Whose own tools it takes, as the start of their ids. If absent, its package is left to decide. */
  toolOwners?: string[];
  /** The id of its tool whose result is an image, in base64. */
  imageTool?: string;
  /** Its package passes on a file in the assistant's role. */
  takesOwnFiles?: boolean;
  /** Its package makes up a call's input and the finish reason when they are broken or missing. */
  mendsCalls?: boolean;
  /** Provider options that make its package pass on signs of life. */
  pings?: ProviderMetadata;
  /** It may end a turn on a call, with nothing said. */
  endsInSilence?: boolean;
}

interface Row extends Traits {
  /** Tested against "provider modelId", as in "anthropic.messages claude-sonnet-5-5". */
  models: RegExp;
  source: string;
}

const rows: Row[] = [
  {
    // Anthropic's own package, under whatever name Vertex, Bedrock or a proxy gives it.
    models: /^\S*anthropic\S* |^\S+\.messages .*claude/,
    cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
    source: "@ai-sdk/anthropic, docs/05-anthropic.mdx, Cache Control",
  },
  {
    // Both pass Anthropic's marks on.
    models: /^(openrouter|gateway)\S* ~?anthropic\//,
    cacheMark: { anthropic: { cacheControl: { type: "ephemeral" } } },
    source:
      "@openrouter/ai-sdk-provider, getCacheControl; https://vercel.com/docs/ai-gateway/models-and-providers/automatic-caching",
  },
  {
    // Bedrock refuses a mark for a model that has no cache, as the older Claudes have none.
    models: /^amazon-bedrock .*claude-(?!v2|instant|3-(opus|sonnet|haiku|5-sonnet))/,
    cacheMark: { bedrock: { cachePoint: { type: "default" } } },
    source: "@ai-sdk/amazon-bedrock, getCachePoint; https://github.com/posit-dev/positron/issues/12142",
  },
  {
    // It takes few characters in a document's name, and no name twice.
    models: /^amazon-bedrock /,
    fileName: (name, id) => `${name.replace(/[^a-z\d]+/gi, "-").slice(0, 100)}-${id}`,
    source: "https://github.com/vercel/ai/issues/20365",
  },
  {
    models: /^\S*anthropic\S* |^amazon-bedrock .*claude/,
    toolOwners: ["anthropic"],
    pings: { anthropic: { includePings: true } },
    source: "@ai-sdk/anthropic 4, includePings; @ai-sdk/amazon-bedrock, prepareTools",
  },
  {
    models: /^(openai|azure)\./,
    toolOwners: ["openai", "azure"],
    imageTool: "openai.image_generation",
    source: "@ai-sdk/openai, imageGenerationOutputSchema",
  },
  {
    // Before Gemini 3, any provider's tool in the list makes it drop the app's own.
    models: /^google\.(?!\S*anthropic)/,
    toolOwners: ["google"],
    takesOwnFiles: true,
    source: "@ai-sdk/google, prepareTools and convertToGoogleGenerativeAIMessages",
  },
  {
    models: /^openrouter/,
    toolOwners: ["openrouter"],
    mendsCalls: true,
    source: "@openrouter/ai-sdk-provider, mapProviderTool, and the flush of its chat model's doStream",
  },
  {
    // A script that has run out is no fault.
    models: /^sidecall\.testing /,
    endsInSilence: true,
    source: "server/testing/scripted-model.ts",
  },
];

/** Every row that matches applies, and a later one wins. */
export function traitsOf({ provider, modelId }: Pick<LanguageModel, "provider" | "modelId">): Traits {
  return Object.assign({}, ...rows.filter(({ models }) => models.test(`${provider} ${modelId}`)));
}
