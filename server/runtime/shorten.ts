import { create } from "@bufbuild/protobuf";
import { type StoredItem, StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { NoticeCause } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import type { Agent } from "../agents/agent.js";
import { boundEffects } from "../engine/effects.js";
import { detailsOf } from "../engine/state.js";
import { type Cuts, cutsOf, excerptLength, lengthShown } from "../models/cuts.js";
import { StepFault, turnTooLong } from "../models/failure.js";
import { attachmentsOf, type HistoryItem, historyOf, resultTextOf, tokensOf } from "../models/history.js";
import type { Job } from "./job.js";
import type { Plan } from "./step-plan.js";
import { summarize } from "./summary.js";

// How a history that is too long is made shorter: by excerpts if those are enough, and otherwise by a summary. Each
// breaks the provider's cache, so each frees about half of the room.

const defaultContextTokens = 100_000;
/** More than any model takes. Only this bounds what one turn holds in memory. */
const longestTurnTokens = 5_000_000;
/** About 2 MB. */
const leastTokensRead = 700_000;
/** Two files in two messages, and then a question about both. */
const turnsWithWholeFiles = 3;
const uncut = cutsOf({});

export function contextTokensOf({ contextTokens = defaultContextTokens }: Agent): number {
  return contextTokens;
}

/** An excerpt is made from the whole, so what a step reads has a bound of its own. */
function tokensReadBy(agent: Agent): number {
  return Math.max(leastTokensRead, 2 * contextTokensOf(agent));
}

/** The items since the summary. If they are too many to hold, the newest, with all of the current turn. */
export async function readHistory({ journal, state }: Job, agent: Agent) {
  let stored: StoredItem[] = [];
  let tokens = 0;
  let hasRemoteState = false;
  // A step reads two things before they have finished: a call that the provider runs, and a background call's receipt.
  const running = state.items
    .filter((item) => callOf(item)?.runByProvider || (callOf(item)?.background && item.id >= (state.recap?.endId ?? 0)))
    .map((item) => create(StoredItemSchema, { item, details: detailsOf(state, item.id) }));
  const history = () => historyOf([...stored, ...running].sort((a, b) => (a.item?.id ?? 0) - (b.item?.id ?? 0)));
  for await (const page of journal.pages(state, state.recap?.endId ?? 0)) {
    // Only a remote agent's latest state is sent, and each may be large.
    for (const [index, each] of [...page.entries()].reverse()) {
      const { details } = each;
      if (!details?.remoteStep) continue;
      const remoteStep = { ...details.remoteStep, stateJson: "" };
      if (hasRemoteState) page[index] = { ...each, details: { ...details, remoteStep } };
      hasRemoteState = true;
    }
    // One of those may have been settled since the step began.
    const read = historyOf(page.filter(({ item }) => !running.some((each) => each.item?.id === item?.id)));
    const isRead = new Set<unknown>(read);
    stored = [...page.filter((each) => isRead.has(each)), ...stored];
    tokens += tokensOf(read, uncut);
    const earlier = read.filter(({ item }) => item.id < (state.run?.turnId ?? 0));
    if (tokens > tokensReadBy(agent) && earlier.length > 0) return { history: history(), hasOlder: true };
    if (tokens > Math.max(tokensReadBy(agent), longestTurnTokens))
      throw new StepFault(turnTooLong, false, NoticeCause.TOO_LONG);
  }
  return { history: history(), hasOlder: false };
}

/** The current turn is cut only if the provider refuses it. */
export async function shortenToFit(job: Job, plan: Plan, hasOlder: boolean): Promise<Plan> {
  const budget = contextTokensOf(plan.agent);
  // A budget that the app has set may be the model's whole window.
  const spared = plan.agent.contextTokens === undefined ? latestUploadsIn(plan.history) : [];
  if (tokensOf(plan.history, plan.cuts) - tokensOf(spared, plan.cuts) <= budget && !hasOlder) return plan;
  const { current } = sizesOf(job, plan);
  const sparedOld = tokensOf(oldItemsOf(job, { ...plan, history: spared }), plan.cuts);
  return shortenOld(job, plan, Math.max(budget / 2 - current, budget / 4) + sparedOld, hasOlder);
}

/** The messages of the last few turns that have files. The user is most likely still asking about those. */
function latestUploadsIn(history: readonly HistoryItem[]): HistoryItem[] {
  const turnIds = [...new Set(history.map(({ item }) => item.turnId))].slice(-turnsWithWholeFiles);
  return history.filter(({ item }) => turnIds.includes(item.turnId) && attachmentsOf(item).length > 0);
}

/** For a prompt that the provider has refused as too long. Undefined if nothing more can go. */
export async function shortenFurther(job: Job, plan: Plan): Promise<Plan | undefined> {
  const { old, current } = sizesOf(job, plan);
  if (old > current / 3) return shortenOld(job, plan, old / 2);
  const cuts = [withReadCut(plan), withLongestHalved(plan)].find(
    (each) => each && tokensOf(plan.history, each) < (old + current) * 0.95,
  );
  if (cuts) return { ...plan, cuts };
  // A turn that is too long by itself must not cost all that came before it.
  if (old > current / 10) return shortenOld(job, plan, 0);
  const listed = plan.recap?.effects.filter(({ itemId }) => itemId > 0).length ?? 0;
  if (!plan.recap || listed <= 10) return undefined;
  return withRecap(job, plan, { ...plan.recap, effects: boundEffects(plan.recap.effects, Math.ceil(listed / 2)) });
}

/** The items before the current turn. */
export function oldItemsOf({ state }: Job, { history }: Plan): HistoryItem[] {
  return history.filter(({ item }) => item.id < (state.run?.turnId ?? 0));
}

function sizesOf(job: Job, plan: Plan): { old: number; current: number } {
  const old = tokensOf(oldItemsOf(job, plan), plan.cuts);
  return { old, current: tokensOf(plan.history, plan.cuts) - old };
}

/** Brings the turns before the current one down to `room` tokens. */
async function shortenOld(job: Job, plan: Plan, room: number, hasOlder = false): Promise<Plan> {
  const old = oldItemsOf(job, plan);
  let { cuts } = plan;
  let excess = tokensOf(old, cuts) - room;
  for (const each of old) {
    if (excess <= 0) break;
    cuts = { ...cuts, excerptEndId: Math.max(cuts.excerptEndId, each.item.id + 1) };
    excess -= tokensOf([each], plan.cuts) - tokensOf([each], cuts);
  }
  if (excess <= 0 && !hasOlder) return { ...plan, cuts };

  let endId = job.state.run?.turnId ?? 0;
  let [shown, read] = [0, tokensOf(plan.history, uncut) - tokensOf(old, uncut)];
  // The oldest always goes, so that the summary stands for something.
  for (const each of old.slice(1).reverse()) {
    shown += tokensOf([each], cuts);
    read += tokensOf([each], uncut);
    if (shown > room || read > tokensReadBy(plan.agent) / 2) break;
    if (each.item.id === each.item.turnId) endId = each.item.id;
  }
  return withRecap(job, { ...plan, cuts }, await summarize(job, plan, endId, room));
}

/** It is stored at once, so that a step that fails or is repeated does not pay for it again. */
async function withRecap(job: Job, plan: Plan, recap: NonNullable<Plan["recap"]>): Promise<Plan> {
  await job.output.commit((change) => change.set({ recap }));
  job.signal.throwIfAborted();
  return { ...plan, recap, history: plan.history.filter(({ item }) => item.id >= recap.endId) };
}

/** Makes excerpts of all that came before the last step. */
function withReadCut({ history, cuts }: Plan): Cuts {
  const stepId = history.findLast(({ item }) => item.stepId > 0)?.item.stepId;
  const firstId = history.find(({ item }) => item.stepId === stepId)?.item.id ?? 0;
  return { ...cuts, excerptEndId: Math.max(cuts.excerptEndId, firstId) };
}

export function withLongestHalved({ history, cuts }: Plan): Cuts | undefined {
  let longest = 0;
  for (const each of history) {
    const files = attachmentsOf(each.item).flatMap(({ mediaType, size }) => (mediaType === "text/plain" ? size : []));
    longest = Math.max(longest, lengthShown(Math.max(resultTextOf(each).length, ...files), each.item.id, cuts));
  }
  const longestText = Math.max(excerptLength, Math.floor(longest / 2));
  return longest > 1.5 * excerptLength ? { ...cuts, longestText } : undefined;
}
