import { isJsonObject } from "../contract/schema.js";
import { memberOf } from "../timeline/edits.js";
import { listHunks } from "./hunks.js";
import { isSame, membersIn } from "./values.js";

// A list's elements have no ids. These functions find each one again after it has been changed or moved.

/** An element of a changed list. `origin` is its index in the list as it was, or undefined if it is new. */
export interface Row {
  origin: number | undefined;
  value: unknown;
}

/** Past this many pairs of a removed and an added element, comparing them all takes too long. */
const mostPairs = 10_000;
const leastLikeness = 0.5;

export function rowsOf(base: readonly unknown[], list: readonly unknown[]): Row[] {
  const textsOf = (elements: readonly unknown[]): string[] => elements.map((element) => JSON.stringify(element));
  const rows: Row[] = list.map((value) => ({ origin: undefined, value }));
  const gaps: { removed: number[]; added: Row[] }[] = [];
  let [from, to] = [0, 0];
  const last = { start: base.length, end: base.length, added: [] };
  for (const { start, end, added } of [...listHunks(textsOf(base), textsOf(list)), last]) {
    while (from < start) (rows[to++] as Row).origin = from++;
    const removed = Array.from({ length: end - start }, (_, index) => start + index);
    gaps.push({ removed, added: rows.slice(to, to + added.length) });
    [from, to] = [end, to + added.length];
  }
  const free = new Set(gaps.flatMap(({ removed }) => removed));
  const newRows = gaps.flatMap(({ added }) => added);
  function pair(row: Row, origin: number | undefined): void {
    if (row.origin === undefined && origin !== undefined && free.delete(origin)) row.origin = origin;
  }
  const candidates = (free.size * newRows.length <= mostPairs ? newRows : [])
    .flatMap((row) => [...free].map((origin) => ({ row, origin, likeness: likenessOf(base[origin], row.value) })))
    .filter(({ likeness }) => likeness >= leastLikeness);
  for (const { row, origin } of candidates.sort((one, other) => other.likeness - one.likeness)) pair(row, origin);
  // What is left in another's place is taken for that one, rewritten.
  for (const { removed, added } of gaps) {
    const origins = removed.filter((origin) => free.has(origin));
    for (const [index, row] of added.filter(({ origin }) => origin === undefined).entries()) pair(row, origins[index]);
  }
  return rows;
}

/** The rows of both lists, each origin once. The order is theirs, unless we have moved something. */
export function inOneOrder(ours: Row[], theirs: Row[]): Row[] {
  const origins = ours.flatMap(({ origin }) => origin ?? []);
  const hasMoved = origins.some((origin, index) => origin < (origins[index - 1] ?? 0));
  const [leading, other] = hasMoved ? [ours, theirs] : [theirs, ours];
  const first: Row[] = [];
  const followers = new Map(leading.flatMap(({ origin }) => (origin === undefined ? [] : [[origin, [] as Row[]]])));
  let run = first;
  for (const row of other) {
    const own = followers.get(row.origin ?? -1);
    if (own) run = own;
    else run.push(row);
  }
  return [...first, ...leading.flatMap((row) => [row, ...(followers.get(row.origin ?? -1) ?? [])])];
}

export function isAlike(one: unknown, other: unknown): boolean {
  return likenessOf(one, other) >= leastLikeness;
}

/** From 0 to 1. A flag says little about which element this is, so it is left out. */
function likenessOf(one: unknown, other: unknown): number {
  if (isSame(one, other)) return 1;
  if (typeof one === "string" && typeof other === "string") return likenessOfTexts(one, other);
  if (!isJsonObject(one) || !isJsonObject(other)) return 0;
  const keys = membersIn(one, other).filter((key) => typeof memberOf(one, key) !== "boolean");
  const sum = keys.reduce((total, key) => total + likenessOf(memberOf(one, key), memberOf(other, key)), 0);
  // Less than for an element that has only moved.
  return sum / (keys.length + 0.01);
}

/** The length of their common start and end, against their mean length. */
function likenessOfTexts(one: string, other: string): number {
  const most = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < most && one[head] === other[head]) head++;
  while (head + tail < most && one.at(-1 - tail) === other.at(-1 - tail)) tail++;
  return (2 * (head + tail)) / (one.length + other.length);
}
