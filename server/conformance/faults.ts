import type { IncomingMessage, ServerResponse } from "node:http";
import { type DescMethod, isMessage, type Message } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { codeFromString } from "@connectrpc/connect/protocol-connect";
import { connectNodeAdapter } from "@connectrpc/connect-node";
import type { Fault, Refusal } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { ErrorDetailSchema } from "../../gen/ts/sidecall/v1/error_pb.js";
import { type Update, UpdateSchema } from "../../gen/ts/sidecall/v1/event_pb.js";
import {
  PollResponseSchema,
  SendMessageResponseSchema,
  SessionService,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { callsIn } from "./expectation.js";
import { createLaterEncoder } from "./later-version.js";
import { cut, type Outgoing, readRequest, type Tampered, tamperWith } from "./wire.js";

type FaultKind = Fault["kind"];

/** What has passed between the client and the server. The records and `held` are by method. */
export interface Traffic {
  sessionId: string;
  requests: Record<string, number>;
  replies: Record<string, number>;
  snapshots: number;
  claimedCalls: Set<string>;
  /** The open streams that have not been silenced. */
  streams: Set<ServerResponse>;
  held: Map<string, { deliver(): unknown; end(): void }>;
}

interface Hooks {
  stealClaim(): Promise<unknown>;
  /** Takes a request to the server with no connection. */
  deliver(method: DescMethod, request: Message): Promise<unknown>;
  /** The client has done something that no case allows. */
  fail(why: string): void;
}

const nothing = new Uint8Array();
const lateMs = 1_000;

/** Stands between the client and the server: counts what passes, and fires the faults that are set. */
export function createFaults({ stealClaim, deliver, fail }: Hooks) {
  const faults: (FaultKind & { hasFired?: boolean })[] = [];
  const seen: Traffic = {
    sessionId: "",
    requests: {},
    replies: {},
    snapshots: 0,
    claimedCalls: new Set(),
    streams: new Set(),
    held: new Map(),
  };
  const encodeLater = createLaterEncoder();
  /** When each method's Retry-After is over. */
  const retryTimes = new Map<string, number>();
  let previousUpdate: Uint8Array | undefined;
  let awaitingReconnect: (() => void)[] | undefined;

  function fire(isWanted: (fault: (typeof faults)[number]) => boolean): FaultKind | undefined {
    const fault = faults.find(isWanted);
    return fault && Object.assign(fault, { hasFired: true });
  }
  const fires = (name: FaultKind["case"]) => fire((each) => each.case === name);
  const firesOnce = (name: FaultKind["case"], value: string | true = true) =>
    fire((each) => each.case === name && each.value === value && !each.hasFired);

  function note({ snapshot, events }: Update): void {
    if (snapshot) seen.snapshots++;
    const items = snapshot?.items ?? events.flatMap(({ kind }) => (kind.case === "item" ? kind.value : []));
    for (const { state, callId } of callsIn(items)) {
      if (state === ToolCallState.EXECUTING) seen.claimedCalls.add(callId);
    }
  }

  function tamper(method: DescMethod, { message, bytes, binary, frame }: Outgoing): Tampered {
    if (isMessage(message, SendMessageResponseSchema)) seen.sessionId ||= message.sessionId;
    if (isMessage(message, PollResponseSchema) && message.update) note(message.update);
    if (isMessage(message, UpdateSchema)) note(message);
    if (firesOnce("loseReply", method.name)) return { bytes: nothing, thenCut: true };
    if (fires("laterVersion")) return { bytes: frame(encodeLater(method.output, message, binary)) };
    if (!isMessage(message, UpdateSchema)) return { bytes };
    if (fires("delayUpdates")) return { bytes, delayMs: lateMs };
    if (message.events.length === 0) return { bytes };

    const previous = previousUpdate;
    previousUpdate = bytes;
    if (firesOnce("cutWithinUpdate")) return { bytes: bytes.subarray(0, bytes.length / 2), thenCut: true };
    if (fires("cutAfterUpdates")) return { bytes, thenCut: true };
    if (fires("repeatUpdates")) return { bytes: Buffer.concat([bytes, bytes, previous ?? bytes]) };
    return { bytes };
  }

  async function intercept(request: IncomingMessage, response: ServerResponse, pass: () => void): Promise<void> {
    const method = SessionService.methods.find(({ name }) => request.url?.split("?")[0]?.endsWith(`/${name}`));
    if (!method) return pass();
    const { name } = method;
    seen.requests[name] = (seen.requests[name] ?? 0) + 1;
    const earlyMs = Math.round((retryTimes.get(name) ?? 0) - performance.now());
    if (earlyMs > 0) fail(`The client called ${name} again ${earlyMs} ms before its Retry-After was over.`);

    const refusal = fire((each) => each.case === "refuse" && each.value.method === name && !each.hasFired);
    if (refusal?.case === "refuse") return refuse(method, refusal.value)(request, response);
    if (firesOnce("loseRequest", name)) return cut(response);
    if (firesOnce("unavailable", name)) return void response.writeHead(503).end();
    if (firesOnce("hold", name)) return hold(method, request, response);
    if (["ClaimToolCall", "ReserveToolCall"].includes(name) && firesOnce("stealClaim")) await stealClaim();
    const isStream = name === "Subscribe";
    if (isStream && !fires("bufferStreams")) seen.streams.add(response);
    response.once("close", () => seen.streams.delete(response));
    const isSilent = (): boolean => isStream && !seen.streams.has(response);
    tamperWith(response, method, (outgoing) => (isSilent() ? { bytes: nothing } : tamper(method, outgoing)));
    response.once("finish", () => (seen.replies[name] = (seen.replies[name] ?? 0) + 1));
    if (awaitingReconnect) awaitingReconnect.push(pass);
    else pass();
  }

  /** Gives a server of one method, so that the error has the form that it would have from the real one. */
  function refuse(method: DescMethod, { code, reason, retryAfterSeconds: seconds }: Refusal) {
    const details = reason ? [{ desc: ErrorDetailSchema, value: { reason } }] : [];
    const error = new ConnectError("refused", codeFromString(code) ?? Code.Unknown, undefined, details);
    if (seconds) error.metadata.set("Retry-After", String(seconds));
    retryTimes.set(method.name, seconds && performance.now() + seconds * 1_000);
    const answer = (): never => {
      throw error;
    };
    return connectNodeAdapter({ routes: (router) => router.rpc(method as never, answer as never) });
  }

  /** As a proxy does that is stuck: it takes the whole request, and passes it on whether or not the client waits. */
  async function hold(method: DescMethod, request: IncomingMessage, response: ServerResponse): Promise<void> {
    let hasGone = false;
    response.once("close", () => (hasGone = true));
    const message = await readRequest(request, method);
    seen.held.set(method.name, {
      // A refusal is lost with the reply.
      deliver: () => method.methodKind === "unary" && deliver(method, message).catch(() => {}),
      end(): void {
        seen.held.delete(method.name);
        if (!hasGone) response.writeHead(503).end();
      },
    });
  }

  return {
    seen,
    intercept,
    set: ({ kind, times }: Fault): void => void faults.push(...Array.from({ length: times || 1 }, () => ({ ...kind }))),
    unfired: () => faults.filter((fault) => !fault.hasFired).map((fault) => fault.case),
    hasStolenClaim: (): boolean => faults.some((fault) => fault.case === "stealClaim" && fault.hasFired),
    silence: (): void => seen.streams.clear(),
    disconnect(): void {
      awaitingReconnect = [];
    },
    reconnect(): void {
      for (const pass of awaitingReconnect ?? []) pass();
      awaitingReconnect = undefined;
    },
  };
}
