// The part of the AI SDK's provider interface that Sidecall uses. It is the same in spec v3 and v4, but for files.
import type { JsonObject } from "../../sdk/contract/schema.js";

/** A model from an AI SDK provider package, such as `openai("...")`. */
export interface LanguageModel {
  readonly specificationVersion: "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  /** Takes CallOptions, and streams StreamParts among others. Left open so that both specs fit. */
  doStream(options: never): PromiseLike<{ stream: ReadableStream<{ type: string }> }>;
}

/** Passed to the provider, as in the AI SDK. */
export interface ModelOptions {
  maxOutputTokens?: number;
  temperature?: number;
  topP?: number;
  topK?: number;
  presencePenalty?: number;
  frequencyPenalty?: number;
  stopSequences?: string[];
  seed?: number;
  /** Whether the model must call a tool, or which. Choose by `step`, or it must do so until `maxSteps`. */
  toolChoice?: "auto" | "none" | "required" | { type: "tool"; toolName: string };
  /** How hard to think. Spec v4 only. */
  reasoning?: string;
  headers?: Record<string, string>;
  providerOptions?: ProviderMetadata;
}

export type ProviderMetadata = Record<string, JsonObject>;

export interface CallOptions extends Omit<ModelOptions, "toolChoice"> {
  toolChoice?: { type: "auto" | "none" | "required" } | { type: "tool"; toolName: string };
  prompt: PromptMessage[];
  tools?: (FunctionTool | ProviderTool)[];
  includeRawChunks?: boolean;
  abortSignal: AbortSignal;
}

export interface FunctionTool {
  type: "function";
  name: string;
  description: string;
  inputSchema: JsonObject;
  strict: boolean;
}

/** A tool whose description and schema the provider already has. */
interface ProviderTool {
  type: "provider";
  /** Such as "anthropic.web_search_20250305". */
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export type PromptMessage =
  | { role: "system"; content: string; providerOptions?: ProviderMetadata }
  | { role: "user"; content: UserPart[] }
  | { role: "assistant"; content: AssistantPart[] }
  | { role: "tool"; content: ResultPart[] };

/** Spec v4 wraps a file's bytes. */
export type UserPart =
  | { type: "text"; text: string }
  | { type: "file"; mediaType: string; filename: string; data: Uint8Array | { type: "data"; data: Uint8Array } };

export type AssistantPart = { providerOptions?: ProviderMetadata } & (
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool-call"; toolCallId: string; toolName: string; input: unknown; providerExecuted?: boolean }
  | Extract<UserPart, { type: "file" }>
  | JsonResultPart
);

export interface ResultPart {
  type: "tool-result";
  toolCallId: string;
  toolName: string;
  output: { type: "text" | "error-text"; value: string };
}

/** As a provider's own tools must have it. */
export interface JsonResultPart extends Omit<ResultPart, "output"> {
  output: { type: "json" | "error-json"; value: unknown };
}

export interface GivenSource {
  url?: string;
  title?: string;
}

export interface FinishPart {
  type: "finish";
  providerMetadata?: ProviderMetadata;
  finishReason: { unified: string; raw?: string };
  usage?: {
    inputTokens?: { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens?: { total?: number; reasoning?: number };
  };
  /** Added by `readModel`: what the provider calls the response, and the model that wrote it. */
  response?: { id?: string; modelId?: string };
}

export type ContentPart = { providerMetadata?: ProviderMetadata; providerExecuted?: boolean } & (
  | { type: "text-end"; id: string; citations?: { source: GivenSource; startIndex?: number; endIndex?: number }[] }
  | { type: "text-start" | "reasoning-start" | "reasoning-end" | "tool-input-end"; id: string }
  | { type: "text-delta" | "reasoning-delta" | "tool-input-delta"; id: string; delta: string }
  | { type: "tool-input-start"; id: string; toolName: string }
  | { type: "tool-call"; toolCallId: string; toolName: string; input: string }
  | {
      type: "tool-result";
      toolCallId: string;
      toolName: string;
      result: unknown;
      isError?: boolean;
      preliminary?: boolean;
    }
  | ({ type: "source" } & GivenSource)
  | { type: "file"; mediaType: string; data: FileData }
  | { type: "stream-start"; warnings?: Warning[] }
  | { type: "ping" | "tool-approval-request" }
  | { type: "raw"; rawValue: unknown }
  /** Sidecall's own: the text so far has turned out to be reasoning, and comes again as that. */
  | { type: "text-withdrawn"; id: string }
);

/** A string is base64. Spec v4 wraps the bytes, or gives an address in their place. */
export type FileData = string | Uint8Array | { type: "data"; data: string | Uint8Array } | { type: "url"; url: URL };

export type Warning = Partial<Record<"type" | "feature" | "setting" | "details" | "message", string>>;

export type StreamPart =
  | ContentPart
  | FinishPart
  | { type: "response-metadata"; id?: string; modelId?: string }
  | { type: "error"; error: unknown };

/** Changes a stream's parts on their way. It may hold some back, until `end`. */
export interface PartFilter {
  push(part: ContentPart): void;
  end(): void;
}

/** The agent's models, in the order in which they are tried. Throws if any is not one. */
export function modelsOf(given: LanguageModel | readonly LanguageModel[]): [LanguageModel, ...LanguageModel[]] {
  const [first, ...rest] = [given].flat();
  const models: [LanguageModel, ...LanguageModel[]] = [first as LanguageModel, ...rest];
  for (const model of models) checkModel(model);
  return models;
}

function checkModel(model: LanguageModel): void {
  const version = model?.specificationVersion;
  if (version === "v3" || version === "v4") return;
  throw new Error(
    version
      ? `the model follows AI SDK spec ${version}. Upgrade its provider package to one for spec v3 or v4.`
      : '`model` must be a model from an AI SDK provider package, such as openai("...").',
  );
}
