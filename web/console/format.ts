import { type Timestamp, timestampDate } from "@bufbuild/protobuf/wkt";

/** "AWAITING_APPROVAL" as "awaiting approval". A value from a newer server shows as its number. */
export function wordsOf(names: Record<number, string>, value: number): string {
  return names[value]?.toLowerCase().replaceAll("_", " ") ?? String(value);
}

/** The values of a protobuf enum, less the unspecified one, for a menu. */
export function choicesOf(names: Record<number, string>): [string, string][] {
  return Object.keys(names).flatMap((key) => (Number(key) > 0 ? [[key, wordsOf(names, Number(key))]] : []));
}

export function dateAndTime(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }) : "";
}

export function timeOfDay(time: Timestamp | undefined): string {
  return time ? timestampDate(time).toLocaleTimeString(undefined, { hourCycle: "h23" }) : "";
}

export function count(value: number): string {
  return value.toLocaleString(undefined, { notation: value < 10_000 ? "standard" : "compact" });
}

export function duration(ms: number): string {
  const [unit, size] = ms >= 120_000 ? ["min", 60_000] : ms >= 1_000 ? ["s", 1_000] : ["ms", 1];
  return `${(ms / size).toLocaleString(undefined, { maximumSignificantDigits: 3 })} ${unit}`;
}
