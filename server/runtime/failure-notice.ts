import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { NoticeCause, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { LimitReached } from "../access/limiter.js";
import { complaintsOf } from "../models/complaints.js";
import { briefWaitMs, StepFault } from "../models/failure.js";
import { providerErrorOf } from "../models/provider-error.js";

const causes: Record<string, NoticeCause> = { filter: NoticeCause.FILTERED, tooLong: NoticeCause.TOO_LONG };

/** What a client needs in order to say why a run failed in the user's language. */
export function noticeOfFailure(error: unknown, errorId: string, now: number) {
  if (error instanceof LimitReached) {
    return { kind: NoticeKind.LIMIT_REACHED, retryTime: timestampFromMs(error.retryTime) };
  }
  if (error instanceof StepFault) return { errorId, cause: error.noticeCause };
  const { retryAfterMs = 0 } = providerErrorOf(error, now);
  const retryTime = retryAfterMs > briefWaitMs ? timestampFromMs(now + Math.ceil(retryAfterMs)) : undefined;
  return { errorId, cause: causes[complaintsOf(error)[0] ?? ""], retryTime };
}
