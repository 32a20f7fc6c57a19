import { printable } from "../../sdk/printable.js";
import type { Tokens } from "./replay.js";
import type { Result } from "./suite.js";

/** From best to worst. */
const verdicts = ["same", "other text", "other calls", "stopped", "not replayed"] as const;

type Verdict = (typeof verdicts)[number];

export function verdictOf(result: Result): Verdict {
  if ("error" in result) return "not replayed";
  const { stopped, callsDiffer, textDiffers } = result.replay;
  return stopped ? "stopped" : callsDiffer ? "other calls" : textDiffers ? "other text" : "same";
}

export function hasFailed(result: Result): boolean {
  return "error" in result || result.replay.callsDiffer;
}

export function reportOf(result: Result): string {
  return "error" in result ? printable(result.error) : result.replay.report;
}

export function resultLine(result: Result): string {
  return `${verdictOf(result).padEnd(12)}  ${printable(result.name)}`;
}

/** The report of each session that failed, then their names, and the counts last, where a log ends. */
export function summaryOf(results: readonly Result[]): string {
  const failed = results.filter(hasFailed);
  const counts = verdicts.flatMap((verdict) => {
    const { length } = results.filter((result) => verdictOf(result) === verdict);
    return length > 0 ? `${length} ${verdict}` : [];
  });
  return [
    ...failed.map((result) => `=== ${printable(result.name)}\n${reportOf(result)}`),
    ...(failed.length > 0 ? [failed.map(resultLine).join("\n")] : []),
    `${results.length} sessions: ${counts.join(", ")}.`,
  ].join("\n\n");
}

export function tokensLine(results: readonly Result[]): string {
  const sum = (which: "tokens" | "recordedTokens"): string => {
    const total = (kind: keyof Tokens): string =>
      results.reduce((n, result) => n + ("error" in result ? 0 : result.replay[which][kind]), 0).toLocaleString("en");
    return `${total("input")} read and ${total("output")} written`;
  };
  return `Tokens: ${sum("tokens")}. The same turns were recorded with ${sum("recordedTokens")}.`;
}
