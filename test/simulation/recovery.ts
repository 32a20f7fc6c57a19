import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Timeline } from "../../sdk/timeline/reducer.js";
import { differenceFrom } from "./checks.js";
import { latest, logOf } from "./log.js";
import { answerCard, cardsOf, send } from "./moves.js";
import { openTab, type Tab } from "./tab.js";
import { check, type World } from "./world.js";

/** By then, each fault that ends by itself has, and each late request has landed. */
const faultsEndMs = 26_000;
const patienceMs = {
  /** With the wait above, enough to give up a silent connection. More would let the next compaction hide a fault. */
  converges: 25_000,
  /** Enough for a turn of slow calls, but less than an unclaimed call takes to time out. */
  ends: 280_000,
};
const lookEveryMs = 1_000;

/** Stops the faults, and checks that every conversation comes right with no help, and can then go on. */
export async function checkRecovery(world: World, pass: (ms: number) => Promise<void>): Promise<void> {
  async function eventually(guarantee: keyof typeof patienceMs, problemOf: (tab: Tab) => unknown): Promise<void> {
    let waiting = world.tabs;
    for (let waited = 0; waiting.length > 0; waited += lookEveryMs) {
      const [tab] = waiting;
      check(world, guarantee, waited <= patienceMs[guarantee], () => `in ${tab.host.name}, ${problemOf(tab)}`);
      await pass(lookEveryMs);
      waiting = waiting.filter(problemOf);
    }
  }

  async function settle(): Promise<void> {
    await eventually("converges", (tab) => lagOf(world, tab));
    await eventually("ends", (tab) => unfinishedIn(world, tab));
    await eventually("converges", (tab) => lagOf(world, tab));
  }

  world.modelFaults.length = 0;
  world.networkFaults.length = 0;
  world.onGrant = undefined;
  for (const { host } of world.servers) host.skewMs = 0;
  for (const { host } of world.tabs) host.pausedUntil = world.clock.now();
  await pass(faultsEndMs);
  await settle();

  // A new tab reads the stored head and items, where the old ones followed events.
  for (const [sessionId, { isDeleted }] of world.logs) if (!isDeleted) openTab(world, { sessionId });
  await settle();
  for (const tab of world.tabs) tab.act((overlay) => overlay.loadOlder());
  await eventually("ends", (tab) => {
    for (const card of cardsOf(tab)) answerCard(world, tab, card, true);
    return ["running", "waiting"].includes(tab.state().run) && "a run does not end, though it has its answers";
  });

  const lastWords = new Map(world.tabs.map((tab) => [tab, send(world, tab, [])]));
  await eventually("ends", (tab) => {
    const { items, run, outbox } = tab.state();
    const isAnswered = run === "completed" && items.some((item) => item.text === lastWords.get(tab));
    return !isAnswered && `a new message gets no answer: the run is ${run}, and the outbox ${JSON.stringify(outbox)}`;
  });
}

/** What the tab should show. A deleted session gives way to an empty one. */
function timelineFor(world: World, tab: Tab): Timeline {
  const { sessionId } = tab.state();
  const log = sessionId && logOf(world, sessionId);
  return log && !log.isDeleted ? latest(log) : { items: [] };
}

function lagOf(world: World, tab: Tab): string | undefined {
  const difference = differenceFrom(timelineFor(world, tab), tab);
  return difference && `there is ${difference}`;
}

function unfinishedIn(world: World, tab: Tab): string | undefined {
  if (tab.state().outbox.some(({ error }) => !error)) return "a message is neither sent nor shown to have failed";
  const state = timelineFor(world, tab).run?.state;
  if (state === RunState.RUNNING) return "the run goes on";
  return state === RunState.WAITING && cardsOf(tab).length === 0 ? "the run waits for nothing that shows" : undefined;
}
