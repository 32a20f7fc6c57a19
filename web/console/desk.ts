import { Code, ConnectError } from "@connectrpc/connect";
import { useEffect, useSyncExternalStore } from "react";
import { createJSONStorage, persist } from "zustand/middleware";
import { createStore } from "zustand/vanilla";
import { credentials, handoffs, isPassing, messageOf } from "./api.js";

// What this tab's operator holds, has typed and has yet to deliver. It outlasts a reload, and every page of the console.

export interface Seat {
  /** Of a takeover that got no answer, and so may have succeeded. The next try repeats it. */
  bidId?: string;
  holdId?: string;
  draft: string;
  /** Oldest first. A reply keeps its ids until the server has answered, so it is safe to send any number of times. */
  outbox: { holdId: string; requestId: string; text: string }[];
  /** What last went wrong, for the operator. */
  problem?: string;
}

/** A hidden tab's timers may fire only once a minute, and a hold must survive one renewal that fails. */
const holdSeconds = 150;
const renewMs = 30_000;
/** An operator who has not touched the console for this long has left. */
const awayMs = 30 * 60_000;
const retryMs = 2_000;
const limited = { timeoutMs: 20_000 };

const emptySeat: Seat = { draft: "", outbox: [] };
const holdEnded = "Your hold on this conversation has ended.";

const desk = createStore(
  persist((): Record<string, Seat> => ({}), {
    name: `sidecall-desk:${location.pathname}`,
    storage: createJSONStorage(() => sessionStorage),
  }),
);

/** By session. */
export function useSeats(): Record<string, Seat> {
  return useSyncExternalStore(desk.subscribe, desk.getState);
}

export function useSeat(sessionId: string): Seat {
  return useSyncExternalStore(desk.subscribe, () => seatAt(sessionId));
}

function seatAt(sessionId: string): Seat {
  return desk.getState()[sessionId] ?? emptySeat;
}

function update(sessionId: string, changed: Partial<Seat>): void {
  desk.setState({ [sessionId]: { ...seatAt(sessionId), ...changed } });
}

/** Empty if nothing that the operator has written is left to send. */
export function unsentText({ outbox, draft }: Seat): string {
  return [...outbox.map(({ text }) => text), draft].filter((text) => text.trim()).join("\n\n");
}

/** Leaves nothing for whoever signs in next, unless the operator wants to keep what is unsent. Their holds then lapse. */
export function clearDesk(): boolean {
  const hasUnsent = Object.values(desk.getState()).some(unsentText);
  if (hasUnsent && !confirm("You have a reply that is not sent. Sign out, and discard it?")) return false;
  desk.setState({}, true);
  return true;
}

export function setDraft(sessionId: string, draft: string): void {
  update(sessionId, { draft });
}

export async function takeOver(sessionId: string, operatorName: string): Promise<void> {
  const holdId = seatAt(sessionId).bidId ?? randomId();
  update(sessionId, { bidId: holdId, problem: undefined });
  try {
    await handoffs.takeOver({ sessionId, operatorName, holdId, holdSeconds }, limited);
    update(sessionId, { bidId: undefined, holdId });
  } catch (error) {
    if (isFinal(error)) update(sessionId, { bidId: undefined });
    throw error;
  }
}

export async function handBack(sessionId: string): Promise<void> {
  await handoffs.handBack({ sessionId, holdId: seatAt(sessionId).holdId }, limited);
  update(sessionId, { holdId: undefined, problem: undefined });
}

/** Makes the hold last, or finds out that it has ended. */
export async function renewHold(sessionId: string): Promise<void> {
  const { holdId } = seatAt(sessionId);
  if (!holdId) return;
  await handoffs.renewHold({ sessionId, holdId }, limited).catch((error) => {
    if (!isFinal(error) || seatAt(sessionId).holdId !== holdId) return;
    update(sessionId, { holdId: undefined, problem: holdEnded });
  });
}

export function sendDraft(sessionId: string): void {
  const { holdId, draft: text, outbox } = seatAt(sessionId);
  if (!holdId || !text.trim()) return;
  update(sessionId, { draft: "", outbox: [...outbox, { holdId, requestId: randomId(), text }], problem: undefined });
  void deliver(sessionId);
}

const delivering = new Set<string>();

async function deliver(sessionId: string): Promise<void> {
  if (delivering.has(sessionId)) return;
  delivering.add(sessionId);
  while (credentials.getState().token && seatAt(sessionId).outbox.length > 0) {
    try {
      await handoffs.reply({ sessionId, ...seatAt(sessionId).outbox[0] }, limited);
      update(sessionId, { outbox: seatAt(sessionId).outbox.slice(1), problem: undefined });
    } catch (error) {
      if (isFinal(error)) giveBack(sessionId, error);
      else {
        update(sessionId, { problem: `${messageOf(error)} Your reply is kept. Trying again…` });
        await new Promise((resolve) => setTimeout(resolve, retryMs));
      }
    }
  }
  delivering.delete(sessionId);
}

/** The replies after a refused one go back to the draft too, since they may make no sense without it. */
function giveBack(sessionId: string, error: unknown): void {
  const seat = seatAt(sessionId);
  const hasEnded = ConnectError.from(error).code === Code.FailedPrecondition;
  update(sessionId, {
    outbox: [],
    draft: unsentText(seat),
    problem: `Not sent. ${hasEnded ? holdEnded : messageOf(error)}`,
    ...(hasEnded && seat.holdId === seat.outbox[0]?.holdId && { holdId: undefined }),
  });
}

/** Whether the server has judged the request itself. After a sign-out, the next token may try again. */
function isFinal(error: unknown): boolean {
  return !isPassing(error) && ConnectError.from(error).code !== Code.Unauthenticated;
}

/** Not `randomUUID`, which a console on plain HTTP lacks. */
function randomId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** While someone who may reply is signed in, keeps their holds and delivers their replies. */
export function useDesk(isAttended: boolean): void {
  useEffect(() => {
    if (!isAttended) return;
    let seenTime = Date.now();
    function attend(): void {
      for (const sessionId of Object.keys(desk.getState())) {
        if (Date.now() - seenTime < awayMs) void renewHold(sessionId);
        void deliver(sessionId);
      }
    }
    const left = new AbortController();
    const on = (type: string, listener: (event: Event) => unknown): void =>
      addEventListener(type, listener, { signal: left.signal });
    for (const type of ["pointermove", "keydown", "focus"]) on(type, () => (seenTime = Date.now()));
    on("online", attend);
    on("beforeunload", (event) => {
      if (Object.values(desk.getState()).some(unsentText)) event.preventDefault();
    });
    attend();
    const timer = setInterval(attend, renewMs);
    return () => {
      left.abort();
      clearInterval(timer);
    };
  }, [isAttended]);
}
