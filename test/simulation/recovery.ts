import { RunState } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Timeline } from "../../sdk/timeline/reducer.js";
import { sessionIdFor } from "../../server/access/identity.js";
import { agentName } from "./agent.js";
import { comeOnline } from "./browser.js";
import { differenceFrom } from "./checks.js";
import { type Input, textIn } from "./inputs.js";
import { latest, logOf } from "./log.js";
import { answerCard, cardsOf, send } from "./moves.js";
import { users } from "./script.js";
import { highLimits } from "./server.js";
import { openTab, type Tab, type TabMemory } from "./tab.js";
import { changeUser } from "./users.js";
import { check, type World } from "./world.js";

/** By then, each fault that ends by itself has, and each late request has landed. */
const faultsEndMs = 26_000;
const patienceMs = {
  /** With the wait above, enough to give up a silent connection. More would let the next compaction hide a fault. */
  converges: 25_000,
  /** Enough for a turn of slow calls, but less than an unclaimed call takes to time out. */
  ends: 280_000,
};
/** The longest `Retry-After`, on clocks that disagree. */
const rateLimitMs = 80_000;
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

  /** The person comes back to each tab. A page that holds a token gets another only by loading. */
  async function signInEverywhere(user: string): Promise<void> {
    changeUser(world, world.tabs[0] ?? openTab(world), user);
    for (const tab of [...world.tabs]) {
      if (world.browser.credentials === "token") tab.load("unloads");
      else tab.fire("focus");
    }
    await pass(lookEveryMs);
  }

  /** The user looks at a new conversation in this tab, and then at each of their threads. Gives all that shows as unsent. */
  async function lookAround(user: string, memory: TabMemory): Promise<string[]> {
    for (const tab of [...world.tabs]) tab.leave("unloads");
    world.browser.signedIn = user;
    memory.place = undefined;
    const tab = openTab(world, { memory });
    await pass(lookEveryMs);
    const threads = [...world.logs].filter(([, log]) => !log.isDeleted && log.owner === user);
    const found = [];
    for (const [sessionId] of [[undefined], ...threads]) {
      memory.place = undefined;
      tab.act((overlay) => (sessionId ? overlay.openThread(sessionId) : overlay.newConversation()));
      await pass(lookEveryMs);
      found.push(...tab.state().outbox.map(textIn));
    }
    return found;
  }

  async function checkNothingLost(): Promise<void> {
    const found = new Set(world.tabs.flatMap((tab) => tab.state().outbox.map(textIn)));
    const missing = (): Input[] =>
      [...world.inputs.values()].filter((input) => !found.has(input.text) && isOwed(world, input));
    // What a page could not sign is kept for its tab, or for the last user known there, who may not be its author.
    for (const memory of new Set(missing().map(({ memory }) => memory))) {
      for (const user of new Set([world.browser.signedIn, ...users])) {
        if (missing().length > 0) for (const text of await lookAround(user, memory)) found.add(text);
      }
    }
    // What waits out a rate limit, in a conversation with no session, shows nowhere until it has gone.
    if (missing().length > 0) await pass(rateLimitMs);
    const lost = missing();
    check(world, "kept", lost.length === 0, () => `"${lost[0].text}" is nowhere`);
    await pass(0);
  }

  world.modelFaults.length = 0;
  world.networkFaults.length = 0;
  world.onGrant = undefined;
  for (const { host } of world.servers) host.skewMs = 0;
  for (const { host } of world.tabs) host.pausedUntil = world.clock.now();
  world.limits.user = highLimits;
  comeOnline(world, false);
  await pass(world.hasLimited ? rateLimitMs : faultsEndMs);
  if (world.browser.hasChangedUser) await signInEverywhere(world.browser.signedIn ?? "ann");
  await settle();

  // A new tab reads the stored head and items, where the old ones followed events.
  for (const [sessionId, { isDeleted, owner }] of world.logs) {
    if (!isDeleted && owner === world.browser.signedIn) openTab(world, { sessionId });
  }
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
  await checkNothingLost();
}

/** Whether an input has yet to reach a log. One that was written in a session that is deleted may go with it. */
function isOwed(world: World, { logs, mayBeDiscarded, sessionId, key, authors }: Input): boolean {
  const homes = [sessionId, ...authors.map((userId) => sessionIdFor({ userId }, agentName, key))];
  return logs.size === 0 && !mayBeDiscarded && !homes.some((id) => world.logs.get(id)?.isDeleted);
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
  if (tab.state().outbox.some(({ status }) => status !== "failed"))
    return "a message is neither sent nor shown to have failed";
  const state = timelineFor(world, tab).run?.state;
  if (state === RunState.RUNNING) return "the run goes on";
  return state === RunState.WAITING && cardsOf(tab).length === 0 ? "the run waits for nothing that shows" : undefined;
}
