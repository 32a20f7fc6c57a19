import type { DescMethod, Message } from "@bufbuild/protobuf";
import { SessionService, ToolCallState } from "sidecall/protocol";
import type { Fault } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { createLaterEncoder } from "../compatibility/later-version.js";
import { cut, type Outgoing, readRequest, type Tampered, tamperWith } from "./wire.js";

type FaultKind = Fault["kind"];

interface Hooks {
  stealClaim(): Promise<unknown>;
  /** Takes a request to the server with no connection. */
  deliver(method: DescMethod, request: Message): Promise<unknown>;
}

/** Stands between the client and the server: counts what passes, and fires the faults that are set. */
export function createFaults({ stealClaim, deliver }: Hooks) {
  const faults: (FaultKind & { hasFired?: boolean })[] = [];
  const seen = {
    sessionId: "",
    requests: {} as Record<string, number>,
    replies: {} as Record<string, number>,
    snapshots: 0,
    claimedCalls: new Set<string>(),
    streams: 0,
    /** By method. */
    held: new Map<string, { deliver(): unknown; end(): void }>(),
  };
  const encodeLater = createLaterEncoder();
  let previousUpdate: Uint8Array | undefined;
  let awaitingReconnect: (() => void)[] | undefined;

  function fires(name: FaultKind["case"]): boolean {
    const fault = faults.find((each) => each.case === name);
    if (fault) fault.hasFired = true;
    return fault !== undefined;
  }

  function firesOnce(name: FaultKind["case"], value: string | true = true): boolean {
    const fault = faults.find((each) => each.case === name && each.value === value && !each.hasFired);
    if (fault) fault.hasFired = true;
    return fault !== undefined;
  }

  function tamper(method, { message, bytes, binary, frame }: Outgoing): Tampered {
    seen.sessionId ||= message.sessionId ?? "";
    const { snapshot, events = [] } = message.update ?? message;
    if (snapshot) seen.snapshots++;
    for (const { content } of snapshot?.items ?? events.map(({ kind }) => kind.value)) {
      if (content?.value.state === ToolCallState.EXECUTING) seen.claimedCalls.add(content.value.callId);
    }
    if (firesOnce("loseReply", method.name)) return { bytes: new Uint8Array(), thenCut: true };
    if (fires("laterVersion")) return { bytes: frame(encodeLater(method.output, message, binary)) };
    if (method.name !== "Subscribe" || message.events.length === 0) return { bytes };

    const previous = previousUpdate;
    previousUpdate = bytes;
    if (firesOnce("cutWithinUpdate")) return { bytes: bytes.subarray(0, bytes.length / 2), thenCut: true };
    if (fires("cutAfterUpdates")) return { bytes, thenCut: true };
    if (fires("repeatUpdates")) return { bytes: Buffer.concat([bytes, bytes, previous ?? bytes]) };
    return { bytes };
  }

  async function intercept(request, response, pass: () => void): Promise<void> {
    const name = request.url.split("?")[0].split("/").at(-1);
    const method = SessionService.methods.find((each) => each.name === name);
    if (!method) return pass();
    seen.requests[name] = (seen.requests[name] ?? 0) + 1;
    if (firesOnce("loseRequest", name)) return cut(response);
    if (firesOnce("unavailable", name)) return void response.writeHead(503).end();
    if (firesOnce("hold", name)) return hold(method, request, response);
    if (["ClaimToolCall", "ReserveToolCall"].includes(name) && firesOnce("stealClaim")) await stealClaim();
    if (name === "Subscribe") {
      seen.streams++;
      response.once("close", () => seen.streams--);
    }
    tamperWith(response, method, (outgoing) => tamper(method, outgoing));
    response.once("finish", () => (seen.replies[name] = (seen.replies[name] ?? 0) + 1));
    if (awaitingReconnect) awaitingReconnect.push(pass);
    else pass();
  }

  /** As a proxy does that is stuck: it takes the whole request, and passes it on whether or not the client waits. */
  async function hold(method: DescMethod, request, response): Promise<void> {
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
    unfired: (): string[] => faults.filter((fault) => !fault.hasFired).map((fault) => fault.case),
    hasStolenClaim: (): boolean => faults.some((fault) => fault.case === "stealClaim" && fault.hasFired),
    disconnect(): void {
      awaitingReconnect = [];
    },
    reconnect(): void {
      for (const pass of awaitingReconnect) pass();
      awaitingReconnect = undefined;
    },
  };
}
