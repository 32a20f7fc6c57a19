import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";
import { HandoffState, RunState } from "sidecall/protocol";

/** "AWAITING_APPROVAL" as "awaiting approval". A value from a newer server shows as its number. */
export function wordsOf(names: Record<number, string>, value: number): string {
  return names[value]?.toLowerCase().replaceAll("_", " ") ?? String(value);
}

/** Where a session stands. An open handoff says more than the run that it has stopped. */
export function stateWords(run: RunState | undefined, handoff: HandoffState | undefined): string {
  if (handoff === HandoffState.WAITING) return "waits for a person";
  if (handoff === HandoffState.HELD) return "with an operator";
  return run ? wordsOf(RunState, run) : "no run";
}

/** The values of a protobuf enum, less the unspecified one, for a menu. */
export function choicesOf(names: Record<number, string>): [string, string][] {
  return Object.keys(names).flatMap((key) => (Number(key) > 0 ? [[key, wordsOf(names, Number(key))]] : []));
}

export function dateAndTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }) : "";
}

/** For lists. It leaves out the seconds, and the year if that is this one. */
export function shortTime(time: Timestamp | undefined): string {
  if (!time) return "";
  const date = timestampDate(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString(undefined, { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

export function timeOfDay(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toLocaleTimeString(undefined, { hourCycle: "h23" }) : "";
}

export function count(value: number): string {
  return value < 10_000
    ? exact(value)
    : value.toLocaleString(undefined, { notation: "compact", maximumSignificantDigits: 3 });
}

export function exact(value: number): string {
  return value.toLocaleString();
}

export function share(part: number, whole: number): string {
  return (part / whole).toLocaleString(undefined, { style: "percent", maximumSignificantDigits: 2 });
}

/** A sum under one cent keeps its first digits. */
export function money(value: number, currency: string): string {
  const digits = value > 0 && value < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return value.toLocaleString(undefined, { style: "currency", currency, ...digits });
}

export function duration(ms: number): string {
  const [unit, size] = ms >= 120_000 ? ["min", 60_000] : ms >= 1_000 ? ["s", 1_000] : ["ms", 1];
  return `${(ms / size).toLocaleString(undefined, { maximumSignificantDigits: 3 })} ${unit}`;
}
