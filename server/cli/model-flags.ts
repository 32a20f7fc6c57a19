import { UsageError } from "./usage-error.js";

export const modelFlags = { "model-url": { type: "string" }, model: { type: "string" } } as const;

export const modelHelp = `  --model-url URL   An OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1.
                    Its key is read from OPENAI_API_KEY. Without it, a script plays the model.
  --model NAME      The model to ask that endpoint for.`;

export interface ModelChoice {
  modelUrl: string;
  model: string;
}

export function modelChoiceOf(flags: { "model-url"?: string; model?: string }): ModelChoice | undefined {
  const { "model-url": url, model } = flags;
  if (url === undefined && model === undefined) return undefined;
  if (url === undefined || model === undefined) throw new UsageError("--model-url and --model go together.");
  return { modelUrl: httpUrl("--model-url", url), model };
}

export function httpUrl(flag: string, url: string): string {
  if (/^https?:\/\//.test(url) && URL.canParse(url)) return url;
  throw new UsageError(`${flag} takes a URL that starts with http:// or https://.`);
}
