import type { ToolCallItem } from "../../sdk/client/state.js";
import { comeOnline, goOffline, turnTo } from "./browser.js";
import { type Host, outside } from "./clock.js";
import { pressStop, resend, textIn, write } from "./inputs.js";
import { createStub } from "./network.js";
import type { Call, Move } from "./script.js";
import { highLimits, type Server, startServer } from "./server.js";
import { goBack, openTab, type Tab } from "./tab.js";
import { urls } from "./tools.js";
import { authorshipIn, changeUser, forgetUsers } from "./users.js";
import type { Cluster, World } from "./world.js";

/** Quicker than any person, but not within the frame in which a message goes. */
const signInMs = 100;

const pick = <Each>(all: readonly Each[], index: number): Each | undefined => all[index % all.length];

export async function makeMove(world: World, move: Move): Promise<void> {
  if ("tab" in move) {
    const tab = pick(world.tabs, move.tab) ?? openTab(world);
    turnTo(world, tab);
    // A page that thaws gets the events that it has missed before any of the person's.
    await world.clock.advance(move.do === "changeUser" ? signInMs : 0);
    if (world.tabs.includes(tab)) moveInTab(world, tab, move);
  } else if ("server" in move) moveOnServer(world, pick(world.servers, move.server), move);
  else if (move.do === "deleteSession") deleteSession(world, pick([...world.logs.keys()], move.session));
  else if (move.do === "openTab") openTab(world);
  else if (move.do === "goOffline") goOffline(world);
  else if (move.do === "comeOnline") {
    // The device slept, so no timer has run.
    if (world.browser.isOffline) world.clock.jumpWallClock(move.afterSleepMs);
    comeOnline(world, move.isAnnounced);
  } else if (move.do === "limitRate") {
    world.hasLimited = true;
    world.limits.user = { ...highLimits, [move.limit]: 1 };
    world.clock.after(outside, move.forMs, () => Object.assign(world.limits, { user: highLimits }));
  } else if (move.do === "troubleNetwork") world.networkFaults.push(...move.faults);
  else if (move.do === "troubleModel") world.modelFaults.push(...move.faults);
  else if (move.do === "stallOnGrant") world.onGrant = (host) => stall(world, host);
  else world.clock.jumpWallClock(move.byMs);
}

export function send(world: World, tab: Tab, plan: Call[][]): string {
  const text = write(world, tab, "message", plan);
  tab.act((overlay) => overlay.send(text));
  return text;
}

/** The calls for which this tab shows the person a card. */
export function cardsOf(tab: Tab): ToolCallItem[] {
  const calls = tab.state().items.filter((item) => item.type === "tool");
  return calls.filter(
    ({ status, mode }) => status === "awaiting-approval" || (status === "requested" && mode === "human"),
  );
}

export function answerCard(world: World, tab: Tab, { callId, mode }: ToolCallItem, agrees: boolean): void {
  if (agrees) world.consents.set(callId, [...(world.consents.get(callId) ?? []), tab.url()]);
  tab.act((overlay) => {
    if (mode === "human") return overlay.tools.submitResult(callId, agrees ? { result: "yes" } : { denied: true });
    return agrees ? overlay.approve(callId) : overlay.deny(callId);
  });
}

/** From somewhere else, such as the app's settings page. */
function deleteSession(world: World, sessionId: string | undefined): void {
  const userOf = () => world.logs.get(sessionId)?.owner;
  const stub = createStub(world, { host: outside, connections: new Set(), heard: new Map(), userOf });
  stub.deleteSession({ sessionId }, {}).catch(() => {});
}

/** The server sleeps until another has done its work, and then begins that work, having missed the news. */
function stall(world: World, host: Host): void {
  const [stallMs, recheckMs] = [20_000, 3_000];
  const link = world.servers.find((server) => server.host === host)?.link;
  const onNews = link?.onNews;
  if (!onNews) return;
  world.onGrant = undefined;
  host.pausedUntil = world.clock.now() + stallMs;
  link.onNews = undefined;
  world.clock.after(host, stallMs + recheckMs, () => {
    link.onNews = onNews;
    onNews(undefined);
  });
}

/** It gives up all that is unsent, in any tab, and begins a new conversation. */
function reset(world: World, tab: Tab): void {
  for (const input of world.inputs.values()) input.mayBeDiscarded = true;
  tab.memory.place = undefined;
  tab.act((overlay) => overlay.reset());
  forgetUsers(world, tab, { resetFrom: { user: tab.knowledge.presumed } });
}

function moveInTab(world: World, tab: Tab, move: Extract<Move, { tab: number }>): void {
  const { memory } = tab;
  const { items, outbox } = tab.state();
  if (["route", "followLink", "goBack"].includes(move.do)) tab.fire("pointerdown");
  switch (move.do) {
    case "send":
      // A page that may not show the tab's conversation yet begins another.
      if (!tab.knowledge.confirmed && !tab.state().sessionId) memory.place = undefined;
      send(world, tab, move.plan);
      break;
    case "pressWidget": {
      const widget = items.findLast(({ type, status }) => type === "widget" && status === "complete");
      const text = widget && write(world, tab, "action", move.plan);
      if (widget) tab.act((overlay) => overlay.sendAction(widget.id, "pick", { text }));
      break;
    }
    case "stop":
      pressStop(world, tab);
      break;
    case "answer": {
      const card = pick(cardsOf(tab), move.call);
      if (card) answerCard(world, tab, card, move.agrees);
      break;
    }
    case "resend":
      // What was left in an earlier conversation takes the tab back there.
      if (!tab.state().sessionId) memory.place = undefined;
      for (const message of outbox) if (message.error) resend(world, tab, message);
      break;
    case "discard": {
      const message = outbox.find(({ error }) => error);
      if (!message) break;
      world.inputs.get(textIn(message)).mayBeDiscarded = true;
      tab.act((overlay) => overlay.discard(message.requestId));
      break;
    }
    case "type": {
      const text = `draft ${world.drafts.size}`;
      world.drafts.set(text, authorshipIn(world, tab));
      if (memory.place) memory.place.draft = undefined;
      tab.act((overlay) => overlay.setDraft(text));
      break;
    }
    case "reset":
      reset(world, tab);
      break;
    case "newConversation":
      memory.place = undefined;
      tab.act((overlay) => overlay.newConversation());
      break;
    case "openThread": {
      const { confirmed } = tab.knowledge;
      const own = [...world.logs].filter(([, { owner, isDeleted }]) => confirmed && owner === confirmed && !isDeleted);
      if (own.length === 0) break;
      memory.place = undefined;
      tab.act((overlay) => overlay.openThread(pick(own, move.session)[0]));
      break;
    }
    case "changeUser":
      changeUser(world, tab, move.to === "nobody" ? undefined : move.to);
      if (move.app === "resets") reset(world, tab);
      if (move.app === "loads a page") tab.load("is cached");
      break;
    case "duplicateTab":
      openTab(world, { memory: structuredClone(memory), url: tab.url() });
      break;
    case "reloadTab":
      tab.load(move.ending);
      break;
    case "closeTab":
      tab.leave(move.ending);
      break;
    case "route":
      tab.route(pick(urls, move.url));
      break;
    case "followLink":
      tab.load("is cached", pick(urls, move.url));
      break;
    case "goBack":
      goBack(world, tab);
      break;
    case "toggleHidden":
      tab.setHidden(!tab.isHidden());
      break;
    case "freezeTab":
      tab.host.pausedUntil = Infinity;
      world.browser.focused = undefined;
      for (const cut of tab.connections) cut(true);
      break;
    case "cut":
      for (const cut of tab.connections) cut(move.silently);
      break;
  }
}

export function moveOnServer(world: Cluster, server: Server, move: Extract<Move, { server: number }>): void {
  const { clock, servers } = world;
  const { host, link } = server;
  const restart = (afterMs: number): void =>
    void clock.after(outside, afterMs, () => {
      if (servers.includes(server)) servers[servers.indexOf(server)] = startServer(world);
    });
  switch (move.do) {
    case "troubleStore":
      link.trouble = { fault: move.fault, until: clock.now() + move.forMs };
      break;
    case "crash":
      server.kill();
      restart(move.forMs);
      break;
    case "close":
      world.closeCount++;
      clock.after(host, 0, () => server.isClosing || server.close().then(() => restart(move.forMs)));
      break;
    case "pause":
      host.pausedUntil = clock.now() + move.forMs;
      break;
    case "skewClock":
      host.skewMs = move.byMs;
      break;
  }
}
