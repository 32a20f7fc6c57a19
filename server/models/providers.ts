// What differs by provider. Each row says where its facts come from.
import type { LanguageModel, ProviderMetadata } from "./language-model.js";

export interface Traits {
  /** Put on a part, this asks the provider to cache the prompt up to that part's end. */
  cacheMark?: ProviderMetadata;
  /** Rewrites a file's name, for a provider that refuses ordinary ones. `id` is unique in the prompt. */
  fileName?: (name: string, id: string) => string;
  /** Whose own tools it takes, as the start of their ids. If absent, its package is left to decide. */
  toolOwners?: string[];
  /** The id of its tool whose result is an image, in base64. */
  imageTool?: string;
  /** The ids of its tools that the app runs, and whose results its package takes only as JSON. */
  jsonTools?: string[];
  /** Its package passes on a file in the assistant's role. */
  takesOwnFiles?: boolean;
  /** Its package makes up a call's input and the finish reason when they are broken or missing. */
  mendsCalls?: boolean;
  /** Provider options that make its package pass on signs of life. */
  pings?: ProviderMetadata;
  /** It begins a new block of text for each passage that cites a source, even within a sentence. */
  cutsText?: boolean;
  /** It may end a turn with nothing said. */
  endsInSilence?: boolean;
  /** The provider refuses a message that holds only a PDF. */
  needsTextWithFiles?: boolean;
}

/** What a provider may hold against a request's content. If its words fit several, the first of these counts. */
const complaints = ["filter", "tooLong", "outputLimit", "reasoning", "file"] as const;
export type Complaint = (typeof complaints)[number];

interface Row extends Traits {
  /** Tested against "provider modelId", as in "anthropic.messages claude-sonnet-5-5". */
  models?: RegExp;
  /** Gateways pass errors on, so these are looked for whatever the model. */
  says?: Partial<Record<Complaint, RegExp>>;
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
    needsTextWithFiles: true,
    source: "https://github.com/vercel/ai/issues/20365; Bedrock's API reference, Message",
  },
  {
    // OpenAI, vLLM, OpenRouter, Mistral, llama.cpp, LM Studio, Together and others name the context.
    // Anthropic, Bedrock and z.ai say "too long". Gemini, xAI, Copilot, Kimi and Qwen name a count or a length.
    says: {
      tooLong:
        /context[ _](length|window|size|limit)|(prompt|input)( token length)?( is)? too long|request_too_large|token count.{0,40}exceeds|max(imum)? (allowed )?(prompt|input) length|prompt exceeds max|exceeded model token limit|range of input length|too many (input )?tokens|token limit exceeded|tokens \+ .?max_/i,
    },
    source:
      "https://github.com/badlogic/pi-mono/blob/main/packages/ai/src/utils/overflow.ts, as other projects quote it",
  },
  {
    // Groq and OpenAI refuse a request that is over a whole minute's allowance, and count its limit on output.
    says: {
      tooLong: /request too large|reduce (the length of the messages|your message size)/i,
      outputLimit: /tokens per min/i,
    },
    source:
      "https://github.com/zeeyado/koassistant.koplugin/issues/106; https://github.com/vanna-ai/vanna-flask/issues/11",
  },
  {
    says: {
      outputLimit:
        /max_?(new_|completion_|output_?)?tokens|(in|for) the (completion|output)|output tokens|maximum tokens you requested/i,
    },
    source: "https://github.com/RooCodeInc/Roo-Code/issues/5729; vLLM's and OpenAI's errors",
  },
  {
    // Azure's code and words. OpenAI and OpenRouter say "flagged", and xAI names its guidelines.
    says: {
      filter:
        /content[ _](filter|(management )?policy)|ResponsibleAIPolicy|(was|been) flagged|moderation|usage guidelines|(block|violat).{0,40}guardrail|guardrail.{0,40}(block|violat)/i,
    },
    source: "https://github.com/tatsu-lab/alpaca_eval/issues/227",
  },
  {
    // Claude binds its thinking to the instructions, tools and messages that came before. OpenAI's stored items expire.
    says: { reasoning: /signature|thinking|reasoning|different conversation|encrypted.content|item with id/i },
    source: "https://github.com/pydantic/pydantic-ai/issues/7984",
  },
  {
    says: { file: /image|\bpdfs?\b|document(?!ation)|\bfiles?\b|media.?type|\bvision|multi-?modal/i },
    source: "the providers' words for what a file part becomes",
  },
  {
    models: /^\S*anthropic\S* |^amazon-bedrock .*claude/,
    toolOwners: ["anthropic"],
    pings: { anthropic: { includePings: true } },
    source: "@ai-sdk/anthropic 4, includePings; @ai-sdk/amazon-bedrock, prepareTools",
  },
  {
    models: /anthropic|claude/,
    cutsText: true,
    source: "@ai-sdk/anthropic, the citations of a text block, and citations_delta",
  },
  {
    models: /^(openai|azure)\./,
    toolOwners: ["openai", "azure"],
    imageTool: "openai.image_generation",
    jsonTools: ["openai.apply_patch", "openai.shell", "openai.local_shell", "openai.tool_search"],
    source: "@ai-sdk/openai, imageGenerationOutputSchema and convertToOpenAIResponsesInput",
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
  return Object.assign({}, ...rows.filter(({ models }) => models?.test(`${provider} ${modelId}`)));
}

/** The complaints that these words of a provider's may be making. */
export function complaintsIn(words: string): Complaint[] {
  return complaints.filter((complaint) => rows.some(({ says }) => says?.[complaint]?.test(words)));
}
