import * as limits from "../../sdk/contract/limits.js";
import type { Offer } from "../agents/offer.js";
import type { ProviderOutcome } from "../engine/provider-calls.js";
import { stringifyJson, wellFormedJson } from "../json.js";
import type { ContentPart } from "./language-model.js";

type ResultPart = Extract<ContentPart, { type: "tool-result" }>;

/** Reads the result of a call that the provider ran. */
export function providerOutcomeOf(part: ResultPart, offer: Offer | undefined): ProviderOutcome {
  const { toolCallId, result = null, isError = false, providerMetadata } = part;
  const valueJson = stringifyJson(result);
  const fits = Buffer.byteLength(valueJson) <= limits.inputBytes;
  // Only the provider can read these, and they are most of a search's result.
  const json = wellFormedJson(JSON.stringify(result, (key, value) => (/^encrypted/i.test(key) ? undefined : value)));
  const start = (): string => `${json.slice(0, limits.resultBytes / 16).toWellFormed()}… [The rest is left out]`;
  return {
    providerCallId: toolCallId,
    exact: fits ? { valueJson, providerMetadataJson: stringifyJson(providerMetadata) } : undefined,
    readable:
      Buffer.byteLength(json) <= limits.resultBytes ? { case: "json", value: json } : { case: "text", value: start() },
    isError,
    isShown: offer?.tool?.showResult === true,
  };
}
