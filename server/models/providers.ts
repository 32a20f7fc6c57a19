// What differs by provider. Each row says where its facts come from.
import type { LanguageModel, ProviderMetadata } from "./language-model.js";

export interface Traits {
  /** Put on a message, this asks the provider to cache the prompt up to that message's end. */
  cacheMark?: ProviderMetadata;
  /** Rewrites a file's name, for a provider that refuses ordinary ones. `id` is unique in the prompt. */
  fileName?: (name: string, id: string) => string;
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
];

/** Every row that matches applies, and a later one wins. */
export function traitsOf({ provider, modelId }: Pick<LanguageModel, "provider" | "modelId">): Traits {
  return Object.assign({}, ...rows.filter(({ models }) => models.test(`${provider} ${modelId}`)));
}
