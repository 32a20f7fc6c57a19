import { type ToolCall, ToolCallState, ToolEffect, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callOf, isSettled } from "../timeline/calls.js";
import { type Api, pauseMs } from "./api.js";
import { deciderOf } from "./approvals.js";
import { answeredCall, type Command, isSameConversation } from "./commands.js";
import type { Conversation } from "./conversation.js";
import { hasReason, isFinal, messageOf, needsCredentials } from "./errors.js";
import type { Navigation } from "./navigation.js";
import type { Outbox } from "./outbox.js";
import { outcomeFields, type ToolOutcome, usableFields } from "./outcome.js";
import { isHidden, randomId, sleep } from "./platform.js";
import { locationNow, type StepMoves, scopeNow } from "./scope.js";
import { type Registration, type ToolContext, type ToolRegistry, whyUnavailable } from "./tool-registry.js";

export interface ToolRunnerOptions {
  api: Api;
  outbox: Outbox;
  registry: ToolRegistry;
  navigation: Navigation;
  moves: StepMoves;
  clientId: string;
  /** Whether this client id is ours, or that of the page whose place we took in this tab. */
  isOurs(clientId: string | undefined): boolean;
  onError(error: unknown): void;
}

/** One go at one call, under one claim. */
interface Attempt {
  conversation: Conversation;
  /** The call as the timeline last showed it, and the step that made it. */
  call: ToolCall;
  step: string;
  claimId: string;
  /** Ends the attempt's own waits and requests. */
  controller: AbortController;
  /** Present while the handler runs. */
  handling?: AbortController;
  /** Whether the server may have heard of the claim. */
  hasAsked?: boolean;
  reserving?: Promise<unknown>;
  isSeeking?: boolean;
  /** Set once the handler has started: the cursor from which the timeline shows what came of it. */
  startCursor?: number;
}

/** The client that moved the run on has this long to claim before others try. */
const headStartMs = 2_000;
/** How long a handler has in which to register. Longer than the head start, so that another tab can step in. */
const handlerGraceMs = 3_000;
/** A reservation is no use after this, nor worth holding up a claim for. */
const reservationMs = 3_000;
/** A grant lapses after 2 s. A handler that ends sooner than this needs no request to keep it. */
const keepGrantMs = 500;

/** Runs frontend calls, each only under a claim that the server has granted, and once for each claim. */
export function createToolRunner(options: ToolRunnerOptions) {
  const { api, outbox, registry, navigation, moves, clientId, isOurs, onError } = options;
  const attempts = new Map<string, Attempt>();
  /** The calls whose grant to this client has been used or released. */
  const spentGrants = new Set<string>();

  function queued({ bookmark }: Conversation, matches: (command: Command) => boolean): boolean {
    return outbox
      .entries()
      .some(({ command, conversation }) => isSameConversation(conversation, bookmark) && matches(command));
  }

  function isStopping(conversation: Conversation): boolean {
    return queued(conversation, ({ method }) => method === "stopRun");
  }

  function hasMoved({ call, step }: Attempt, registration: Registration | undefined): boolean {
    if (call.scope) return registration !== undefined && call.scope !== scopeNow(registration);
    const location = locationNow();
    return Boolean(call.location && location) && call.location !== location && !moves.ledHere(step, call.location);
  }

  /** The registration that would run the call, if it may run here and now. */
  function usable(attempt: Attempt): Registration | undefined {
    const { call, conversation } = attempt;
    const registration = registry.get(call.name);
    if (!registration?.handler || whyUnavailable(registration) || hasMoved(attempt, registration)) return undefined;
    return conversation.signal.aborted || isStopping(conversation) ? undefined : registration;
  }

  function idsOf({ conversation, call, claimId }: Attempt) {
    return { sessionId: conversation.bookmark.sessionId, callId: call.callId, claimId };
  }

  function report({ conversation }: Attempt, command: Command): Promise<void> {
    // Losing a call to another tab, or to Stop, is ordinary.
    return outbox.add(command, conversation.bookmark).catch((error) => {
      if (!isFinal(error) && !hasReason(error, "disposed", "cancelled")) onError(error);
    });
  }

  function drop(attempt: Attempt): void {
    if (attempts.get(attempt.call.callId) === attempt) attempts.delete(attempt.call.callId);
    for (const controller of [attempt.controller, attempt.handling]) controller?.abort();
  }

  /** Gives up an attempt whose handler has not started, so that no call waits on a claim that nobody will use. */
  function release(attempt: Attempt): void {
    drop(attempt);
    const { callId, claimId } = idsOf(attempt);
    if (attempt.hasAsked) void report(attempt, { method: "releaseToolCall", fields: { callId, claimId } });
  }

  /** Gives the cursor at which the claim holds, or undefined if it was refused or given up. */
  async function claim(attempt: Attempt): Promise<number | undefined> {
    const { signal } = attempt.controller;
    attempt.hasAsked = true;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        return (await api.once("claimToolCall", idsOf(attempt), { signal })).cursor;
      } catch (error) {
        if (signal.aborted || isFinal(error)) break;
        if (needsCredentials(error)) {
          // The next look at the timeline, such as after signing in, asks again under the same claim.
          attempt.isSeeking = false;
          return void onError(error);
        }
        await sleep(pauseMs(error, failures), { signal });
      }
    }
    return undefined;
  }

  /** For a call that is on offer: waits for its turn and its handler, and then claims it or says why it cannot. */
  async function seek(attempt: Attempt): Promise<void> {
    const { conversation, controller } = attempt;
    const { signal } = controller;
    const isOnOffer = (): boolean => !signal.aborted && attempt.startCursor === undefined;
    const driver = conversation.timeline().run?.clientId;
    attempt.isSeeking = true;
    if (attempt.reserving) await attempt.reserving;
    if (!isOurs(driver) && !attempt.call.claimId) await sleep(headStartMs, { signal });
    // A run with no client id is driven by something like curl, which may yet answer by hand.
    const deadline = driver ? Date.now() + handlerGraceMs : Infinity;
    while (isOnOffer() && !usable(attempt) && Date.now() < deadline) await sleep(50, { signal });
    if (!isOnOffer()) return;
    if (usable(attempt)) {
      const cursor = await claim(attempt);
      if (cursor !== undefined && isOnOffer()) await start(attempt, cursor);
    } else if (isStopping(conversation)) attempt.isSeeking = false;
    else await decline(attempt);
  }

  function decline(attempt: Attempt): Promise<void> {
    const { callId, name } = attempt.call;
    const registration = registry.get(name);
    const why = whyUnavailable(registration ?? {}) ?? "the page has no handler for it";
    const outcome = hasMoved(attempt, registration)
      ? ({ outcome: { case: "pageMoved", value: true } } as const)
      : outcomeFields({ error: `${name} did not run: ${why}` });
    return report(attempt, { method: "submitToolResult", fields: { callId, ...outcome } });
  }

  /** The claim holds. Getting it took time, in which the tool, the page or the user may have moved on. */
  async function start(attempt: Attempt, cursor: number): Promise<void> {
    const { call, controller } = attempt;
    // A router changes the URL first. Until it has drawn that page, the handler is still the last page's.
    if (call.location && !call.scope) await navigation.rendered();
    if (controller.signal.aborted || attempt.startCursor !== undefined) return;
    const registration = usable(attempt);
    if (registration) void run(Object.assign(attempt, { startCursor: cursor }), registration);
    else release(attempt);
  }

  async function run(attempt: Attempt, registration: Registration): Promise<void> {
    const { call, step } = attempt;
    const { callId, claimId } = idsOf(attempt);
    moves.begin(step, callId);
    attempt.handling = new AbortController();
    const { signal } = attempt.handling;
    // Where the person takes the page from then on is no move of the step's.
    const watch = navigation.watch(() => moves.end(callId));
    if (claimId === clientId) void keepGrant(attempt, watch.begun);
    const outcome = await execute(registration, call, { callId, signal, decidedBy: deciderOf(call) });
    attempt.handling = undefined;
    const settled = watch.settle().then(() => moves.end(callId));
    // Leaving a page rejects its requests, which may have had their effect. Only one that stays knows of a failure.
    if ("error" in outcome && watch.isUnloading()) await settled;
    if (signal.aborted) return;
    await report(attempt, { method: "submitToolResult", fields: { callId, claimId, ...usableFields(outcome) } });
    attempt.startCursor = Math.min(attempt.startCursor ?? 0, attempt.conversation.cursor());
  }

  /** A result can be slow to go too, so this ends only with the call. A page that is leaving must ask while it can. */
  async function keepGrant(attempt: Attempt, leaving?: Promise<void>): Promise<void> {
    const { signal } = attempt.controller;
    await sleep(keepGrantMs, { signal, until: leaving, inBackground: true });
    const cursor = await claim(attempt);
    if (cursor !== undefined) attempt.startCursor = cursor;
    // Another tab has it now.
    else drop(attempt);
  }

  /** Does what the call's state asks of this client. */
  function advance(attempt: Attempt): void {
    const { call, conversation } = attempt;
    const { state, effect, callId } = call;
    if (state === ToolCallState.PREPARING) {
      const isOwnRun = conversation.timeline().run?.clientId === clientId;
      if (attempt.hasAsked || effect === ToolEffect.READ_ONLY || !isOwnRun || isHidden() || !usable(attempt)) return;
      attempt.hasAsked = true;
      const options = { signal: attempt.controller.signal, timeoutMs: reservationMs };
      attempt.reserving = api.once("reserveToolCall", idsOf(attempt), options).catch(() => {});
    } else if (state === ToolCallState.REQUESTED) {
      if (
        !attempt.isSeeking &&
        !queued(conversation, (command) => command.method === "submitToolResult" && answeredCall(command) === callId)
      )
        void seek(attempt);
    } else if (state === ToolCallState.EXECUTING) {
      const isGrant = call.claimId === clientId && !spentGrants.has(callId);
      if (isGrant) {
        spentGrants.add(callId);
        Object.assign(attempt, { claimId: clientId, hasAsked: true });
      }
      // Until a grant is kept, a slow line may make it lapse while the handler runs, which is no reason to run it again.
      if (call.claimId === attempt.claimId) void start(attempt, isGrant ? Infinity : conversation.cursor());
      else if (!attempt.hasAsked) drop(attempt);
    }
  }

  return {
    /** Starts the calls that this client should run, and aborts those that are over. */
    sync(conversation: Conversation): void {
      const open = new Map<string, Pick<Attempt, "call" | "step">>();
      for (const item of conversation.timeline().items) {
        const call = callOf(item);
        if (call?.mode !== ToolMode.FRONTEND) continue;
        if (isSettled(call)) spentGrants.delete(call.callId);
        else open.set(call.callId, { call, step: `${conversation.bookmark.sessionId}:${item.stepId}` });
      }
      for (const attempt of attempts.values()) {
        if (!isSameConversation(attempt.conversation.bookmark, conversation.bookmark) || !conversation.cursor())
          continue;
        const state = open.get(attempt.call.callId)?.call.state;
        const isOfferedAgain =
          state === ToolCallState.REQUESTED && conversation.cursor() >= (attempt.startCursor ?? Infinity);
        const wasLost =
          state === ToolCallState.REQUESTED &&
          attempt.call.state === ToolCallState.EXECUTING &&
          attempt.startCursor === undefined;
        if (state === undefined || isOfferedAgain) drop(attempt);
        else if (wasLost) release(attempt);
      }
      for (const [callId, latest] of open) {
        const attempt = attempts.get(callId) ?? {
          conversation,
          claimId: randomId(),
          controller: new AbortController(),
          ...latest,
        };
        attempts.set(callId, Object.assign(attempt, latest));
        if (attempt.startCursor === undefined) advance(attempt);
      }
    },

    /** The claim to send with an approval that was given at this location, if the call could start here now. */
    claimFor(callId: string, location: string): string | undefined {
      const attempt = attempts.get(callId);
      if (
        !attempt ||
        isHidden() ||
        !usable({ ...attempt, call: { ...attempt.call, location: attempt.call.location && location } })
      )
        return undefined;
      attempt.hasAsked = true;
      return attempt.claimId;
    },

    /** For a page that may not be there when a call starts. Handlers that have started finish and report. */
    releaseUnstarted(): void {
      for (const attempt of attempts.values()) {
        if (attempt.startCursor === undefined) release(attempt);
        else if (!attempt.handling && attempt.conversation.signal.aborted) drop(attempt);
      }
    },

    dispose(): void {
      for (const attempt of attempts.values()) (attempt.startCursor === undefined ? release : drop)(attempt);
    },
  };
}

async function execute({ tool, handler }: Registration, call: ToolCall, context: ToolContext): Promise<ToolOutcome> {
  try {
    let input = JSON.parse(call.inputJson);
    // The server knows a page's own tool only by its JSON Schema, which holds no refinements.
    const checking = tool.kind === "tool" ? undefined : tool.input?.["~standard"]?.validate(input);
    const checked = checking instanceof Promise ? await checking : checking;
    if (checked?.issues) return { error: `Invalid input: ${checked.issues.map((issue) => issue.message).join("; ")}` };
    if (checked) input = checked.value;
    return { result: await handler?.(input, context) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
