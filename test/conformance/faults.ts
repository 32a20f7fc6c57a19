import { SessionService } from "sidecall/protocol";
import type { Fault } from "../../gen/ts/sidecall/conformance/v1/case_pb.js";
import { createLaterEncoder } from "../compatibility/later-version.js";
import { cut, type Outgoing, type Tampered, tamperWith } from "./wire.js";

type FaultKind = Fault["kind"];

/** Stands between the client and the server: counts what passes, and fires the faults that are set. */
export function createFaults(stealClaim: () => Promise<unknown>) {
  const faults: (FaultKind & { hasFired?: boolean })[] = [];
  const seen = { sessionId: "", requests: {} as Record<string, number>, snapshots: 0, streams: 0 };
  const encodeLater = createLaterEncoder();
  let previousUpdate: Uint8Array | undefined;
  let held: (() => void)[] | undefined;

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
    if ((message.update ?? message).snapshot) seen.snapshots++;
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
    if (name === "ClaimToolCall" && firesOnce("stealClaim")) await stealClaim();
    if (name === "Subscribe") {
      seen.streams++;
      response.once("close", () => seen.streams--);
    }
    tamperWith(response, method, (outgoing) => tamper(method, outgoing));
    if (held) held.push(pass);
    else pass();
  }

  return {
    seen,
    intercept,
    set: ({ kind }: Fault): void => void faults.push({ ...kind }),
    unfired: (): string[] => faults.filter((fault) => !fault.hasFired).map((fault) => fault.case),
    hasStolenClaim: (): boolean => faults.some((fault) => fault.case === "stealClaim" && fault.hasFired),
    holdRequests(): void {
      held = [];
    },
    releaseRequests(): void {
      for (const pass of held) pass();
      held = undefined;
    },
  };
}
