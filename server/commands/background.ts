import type {
  CancelCallRequest,
  ReportProgressRequest,
  SettleCallRequest,
} from "../../gen/ts/sidecall/v1/background_pb.js";
import { screenSettlement } from "../access/screening.js";
import { cancel, checkReportable } from "../engine/background.js";
import { settleHiding } from "../engine/calls.js";
import { progressOf } from "../runtime/progress.js";
import { onCall, settlementOf } from "./calls.js";
import { required } from "./checks.js";
import type { Caller, Runtime } from "./command.js";
import { checkTrusted } from "./command.js";

// The commands for a call that outlasts its turn. They count against none of the user's limits, or a busy worker could
// lock the user out of the chat, and a limit could lose a result.

export async function settleCall(runtime: Runtime, caller: Caller, request: SettleCallRequest) {
  await checkTrusted(runtime, caller, request, "settle a call");
  return onCall(runtime, { ...caller, isFree: true }, request, async ({ findTool, screen, name }) => {
    required("one of text, json and error_message", request.outcome.case);
    // The work is done, so the model is told of it even if the user no longer has the tool.
    const tool = await findTool();
    const given = await settlementOf({ outcome: request.outcome, reason: "" }, tool, caller.user);
    const settlement = await screenSettlement(screen, name, given);
    return (change, open) => {
      checkReportable(change, open);
      settleHiding(change, open.id, settlement, !tool?.showResult);
    };
  });
}

export async function reportProgress(runtime: Runtime, caller: Caller, request: ReportProgressRequest) {
  await checkTrusted(runtime, caller, request, "report progress");
  return onCall(runtime, { ...caller, isFree: true }, request, async () => {
    const value = progressOf(request);
    return (change, open) => {
      checkReportable(change, open);
      change.emit({ case: "progress", value }, open.id);
    };
  });
}

export function cancelCall(runtime: Runtime, caller: Caller, request: CancelCallRequest) {
  return onCall(runtime, caller, request, async () => cancel);
}
