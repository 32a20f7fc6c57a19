import type { SharedState } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { JsonObject } from "../contract/schema.js";
import { type Edit, memberOf } from "../timeline/edits.js";
import { editsBetween } from "./edits-between.js";
import { merge } from "./merge.js";
import { changedMembers, isSame, withMembersOf } from "./values.js";

// A page's copy of a shared state, as plain data that can be stored. Whatever comes from the server, a preview too, is
// merged into what is shown. So typing never waits for anything, and nothing is ever put in its place.

export interface Replica {
  /** What the server last said, with the preview. The person's unsaved changes lead from this to `shown`. */
  base: JsonObject;
  shown: JsonObject;
  /** Undefined until the server has said anything. */
  version?: number;
  /** Members that another tab has written meanwhile, and that the next write overrules. */
  overruled?: string[];
  dropsReplaced?: boolean;
  /** The write whose fate is not known yet. It is repeated until it is. */
  flight?: Flight;
}

export interface Flight {
  requestId: string;
  baseVersion: number;
  edits: Edit[];
  overruledMembers: string[];
  dropsReplaced: boolean;
  /** What `base` becomes if the server takes it. */
  base: JsonObject;
}

/** Gives a value as it will be once the edits that the model is writing are committed. */
export type Preview = (value: JsonObject) => JsonObject;

export function isUnsaved({ base, shown, flight, dropsReplaced }: Replica): boolean {
  return Boolean(flight || dropsReplaced) || !isSame(base, shown);
}

/** Takes in the server's state, or a preview that has grown or gone. */
export function follow(replica: Replica, state: SharedState, preview: Preview): Replica {
  const { flight, shown } = replica;
  const theirs = preview(JSON.parse(state.valueJson));
  const landed = flight && state.writeIds.includes(flight.requestId) ? flight : undefined;
  const base = landed?.base ?? replica.base;
  const since = landed ? landed.baseVersion + 1 : (replica.version ?? Infinity);
  const [unsaved, differing] = [changedMembers(base, shown), changedMembers(theirs, shown)];
  const contested = state.typedMembers
    .filter(({ name, version }) => version > since && unsaved.includes(name) && differing.includes(name))
    .map(({ name }) => name);
  const next = withMembersOf(merge(base, shown, theirs), shown, contested);
  const overruled = replica.overruled?.filter((name) => !landed?.overruledMembers.includes(name)) ?? [];
  return {
    // A copy, since an app may change in place what it is shown.
    base: structuredClone(theirs),
    shown: isSame(next, shown) ? shown : next,
    version: state.version,
    overruled: [...new Set([...overruled, ...contested])],
    dropsReplaced: replica.dropsReplaced && !landed?.dropsReplaced,
    // At any other version, the server has taken it or never will.
    flight: flight?.baseVersion === state.version ? { ...flight, base: merge(base, flight.base, theirs) } : undefined,
  };
}

/** The write that saves what it can now, if there is anything. The replica must have followed this state and preview. */
export function nextFlight(
  replica: Replica,
  state: SharedState,
  preview: Preview,
  requestId: string,
): Flight | undefined {
  const { base, shown, overruled = [], dropsReplaced = false } = replica;
  const stored: JsonObject = JSON.parse(state.valueJson);
  const typed = merge(base, shown, stored);
  const previewed = preview(typed);
  // What is typed into the text of a preview has no place in the stored value until that text is there too.
  const ready = changedMembers(base, shown).filter((name) => isSame(memberOf(previewed, name), memberOf(shown, name)));
  const edits = editsBetween(stored, withMembersOf(stored, typed, ready));
  if (edits.length === 0 && !dropsReplaced) return undefined;
  const overruledMembers = overruled.filter((name) => ready.includes(name));
  const flight = { edits, overruledMembers, dropsReplaced, base: withMembersOf(base, shown, ready) };
  return structuredClone({ ...flight, requestId, baseVersion: state.version });
}
