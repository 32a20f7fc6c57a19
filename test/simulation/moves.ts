import type { ToolCallItem } from "../../sdk/client/state.js";
import { type Host, outside } from "./clock.js";
import { createStub } from "./network.js";
import type { Call, Move } from "./script.js";
import { type Server, startServer } from "./server.js";
import { openTab, type Tab } from "./tab.js";
import type { World } from "./world.js";

export function makeMove(world: World, move: Move): void {
  if ("tab" in move) moveInTab(world, world.tabs[move.tab % world.tabs.length] ?? openTab(world), move);
  else if ("server" in move) moveOnServer(world, world.servers[move.server % world.servers.length], move);
  else if (move.do === "deleteSession") deleteSession(world, [...world.logs.keys()][move.session % world.logs.size]);
  else if (move.do === "openTab") openTab(world);
  else if (move.do === "troubleNetwork") world.networkFaults.push(...move.faults);
  else if (move.do === "troubleModel") world.modelFaults.push(...move.faults);
  else if (move.do === "stallOnGrant") world.onGrant = (host) => stall(world, host);
  else world.clock.jumpWallClock(move.byMs);
}

export function send(world: World, tab: Tab, plan: Call[][]): string {
  const text = `message ${world.plans.size}`;
  world.plans.set(text, plan);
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
  if (agrees) world.consents.add(callId);
  tab.act((overlay) => {
    if (mode === "human") return overlay.tools.submitResult(callId, agrees ? { result: "yes" } : { denied: true });
    return agrees ? overlay.approve(callId) : overlay.deny(callId);
  });
}

/** From somewhere else, such as the app's settings page. */
function deleteSession(world: World, sessionId: string | undefined): void {
  const stub = createStub(world, { host: outside, connections: new Set(), heard: new Map(), reload() {} });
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

function moveInTab(world: World, tab: Tab, move: Extract<Move, { tab: number }>): void {
  // A frozen tab thaws when the person comes back to it.
  tab.host.pausedUntil = world.clock.now();
  switch (move.do) {
    case "send":
      send(world, tab, move.plan);
      break;
    case "stop":
      tab.act((overlay) => overlay.stop());
      break;
    case "answer": {
      const cards = cardsOf(tab);
      if (cards.length > 0) answerCard(world, tab, cards[move.call % cards.length], move.agrees);
      break;
    }
    case "resend":
      for (const { requestId, error } of tab.state().outbox) if (error) tab.act((overlay) => overlay.resend(requestId));
      break;
    case "reset":
      tab.act((overlay) => overlay.reset());
      break;
    case "reloadTab":
      tab.reload();
      break;
    case "closeTab":
      tab.close();
      break;
    case "toggleHidden":
      tab.setHidden(!tab.isHidden());
      break;
    case "freezeTab":
      tab.host.pausedUntil = Infinity;
      for (const cut of tab.connections) cut(true);
      break;
    case "cut":
      for (const cut of tab.connections) cut(move.silently);
      break;
  }
}

function moveOnServer(world: World, server: Server, move: Extract<Move, { server: number }>): void {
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
