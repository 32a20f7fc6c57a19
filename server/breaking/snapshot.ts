import { isJsonObject } from "../../sdk/contract/schema.js";
import { type KindName, kinds } from "./kinds.js";

/** One contract, from a config or from .proto files. */
export interface Entry {
  kind: KindName;
  name: string;
  /** The agent that has it. Absent for one from .proto files, which any agent may have. */
  agent?: string;
  /** Its method or message, which follows it through a change of name. */
  source?: string;
  /** What its kind keeps of it. */
  contract: object;
}

const format = 1;

export function entryOf(kind: KindName, contract: { name: string }, place: Pick<Entry, "agent" | "source">): Entry {
  try {
    return { kind, name: contract.name, ...place, contract: kinds[kind].keep(contract as never) };
  } catch (cause) {
    throw new Error(`${labelOf({ kind, name: contract.name, ...place })}: ${(cause as Error).message}`, { cause });
  }
}

/** The changes that would break a deployed client or weaken consent, each as a line. */
export function breakingChanges(before: Entry[], after: Entry[]): string[] {
  return before.flatMap((old) => {
    const { kind, source } = old;
    const moved = after.find((each) => source && each.kind === kind && each.source === source);
    const same = moved?.name === old.name ? [moved] : after.filter((each) => isSame(old, each));
    const changes = same.flatMap((now) => kinds[kind].changes(old.contract as never, now.contract as never));
    const gone = moved ? `was renamed to "${moved.name}"` : `was removed${source ? "" : " or renamed"}`;
    return [...new Set(same.length > 0 ? changes : [gone])].filter(Boolean).map((each) => `${labelOf(old)}: ${each}`);
  });
}

export function isSame(a: Entry, b: Entry): boolean {
  return a.kind === b.kind && a.name === b.name && (a.agent ?? b.agent) === (b.agent ?? a.agent);
}

export function labelOf({ kind, name, agent }: Omit<Entry, "contract">): string {
  return `${kinds[kind].label} "${name}"${agent === undefined ? "" : ` of agent "${agent}"`}`;
}

/** Sorted, so that a diff shows only what changed. */
export function snapshotText(entries: Entry[]): string {
  const contracts = entries.toSorted((a, b) => (labelOf(a) < labelOf(b) ? -1 : 1));
  return `${JSON.stringify({ format, contracts }, null, 2)}\n`;
}

export function entriesInSnapshot(text: string): Entry[] {
  const snapshot = JSON.parse(text);
  if (!Array.isArray(snapshot?.contracts)) throw new Error("it has no list of contracts");
  const isKnown = (entry: Entry): boolean => Object.hasOwn(kinds, entry?.kind) && isJsonObject(entry.contract);
  if (snapshot.format === format && snapshot.contracts.every(isKnown)) return snapshot.contracts;
  throw new Error("it was edited, or is from a later version of Sidecall");
}
