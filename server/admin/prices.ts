import type { StepReport } from "../../gen/ts/sidecall/log/v1/log_pb.js";

/** What a million tokens of one model cost. */
export interface ModelPrice {
  input: number;
  output: number;
  /** Input that is read from the provider's cache. Defaults to `input`. */
  cachedInput?: number;
  /** Input that is written to the provider's cache. Defaults to `input`. */
  cacheWriteInput?: number;
}

export interface Prices {
  /** An ISO 4217 code. Defaults to "USD". */
  currency?: string;
  /** By the provider's name for the model, which the console's Agents page shows. */
  perMillionTokens: Record<string, ModelPrice>;
}

const kinds = ["input", "output", "cachedInput", "cacheWriteInput"];

export function checkPrices(prices: Prices | undefined): void {
  if (prices === undefined) return;
  if (typeof prices?.perMillionTokens !== "object" || prices.perMillionTokens === null) {
    throw new Error('`prices` needs `perMillionTokens`, such as { "my-model": { input: 3, output: 15 } }.');
  }
  if (!/^[A-Z]{3}$/.test(currencyOf(prices))) throw new Error('`prices.currency` must be a code such as "EUR".');
  for (const [model, price] of Object.entries(prices.perMillionTokens)) {
    const name = `prices.perMillionTokens[${JSON.stringify(model)}]`;
    const { input, output, cachedInput = input, cacheWriteInput = input, ...others } = price ?? {};
    const [unknown] = Object.keys(others);
    if (unknown) throw new Error(`\`${name}\` has "${unknown}", and takes only ${kinds.join(", ")}.`);
    const wrong = [input, output, cachedInput, cacheWriteInput].findIndex((each) => !Number.isFinite(each) || each < 0);
    if (wrong >= 0) throw new Error(`\`${name}.${kinds[wrong]}\` must be a number of 0 or more.`);
  }
}

/** Empty if the app gives no prices. */
export function currencyOf(prices: Prices | undefined): string {
  return prices ? (prices.currency ?? "USD") : "";
}

/** Undefined if the model has no price. */
export function costOf(prices: Prices | undefined, report: StepReport): number | undefined {
  const { modelId, inputTokens, cachedInputTokens, cacheWriteInputTokens, outputTokens } = report;
  if (!prices || !Object.hasOwn(prices.perMillionTokens, modelId)) return undefined;
  const {
    input,
    output,
    cachedInput = input,
    cacheWriteInput = input,
  } = prices.perMillionTokens[modelId] as ModelPrice;
  const uncached = Math.max(0, inputTokens - cachedInputTokens - cacheWriteInputTokens);
  const forInput = uncached * input + cachedInputTokens * cachedInput + cacheWriteInputTokens * cacheWriteInput;
  return (forInput + outputTokens * output) / 1e6;
}
