import type { RequestListener } from "node:http";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModel, Sidecall, SidecallOptions } from "sidecall/server";

export interface DemoOptions {
  /** An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1. Without one, a script answers. */
  modelUrl?: string;
  model?: string;
  apiKey?: string;
  /** The SQLite file for the app's own data. Without one, the data is kept in memory. */
  dataFile?: string;
}

/** What `sidecall demo` serves. */
export interface Demo {
  options: SidecallOptions;
  /** Answers the requests that are not Sidecall's. */
  site: RequestListener;
  /** Starts the app's own workers. */
  start?(sidecall: Sidecall): void;
}

export function chosenModel({ modelUrl, model = "default", apiKey }: DemoOptions): LanguageModel | undefined {
  if (!modelUrl) return undefined;
  return createOpenAICompatible({ name: "demo", baseURL: modelUrl, apiKey, includeUsage: true })(model);
}
