import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorDetailSchema, ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { LimitReached } from "../access/limiter.js";
import type { Report } from "../diagnostics.js";
import { type Particulars, Refusal } from "../refusal.js";
import { StoreFull, StoreUnreachable } from "../store/store.js";

/** What a caller may read of anything that was thrown. */
export function safeError(error: unknown, report: Report): ConnectError {
  if (error instanceof LimitReached) {
    const seconds = Math.max(1, Math.ceil(error.retryAfterMs / 1_000));
    return new ConnectError(error.message, error.code, { "Retry-After": String(seconds) }, detailsOf(error.reason));
  }
  if (error instanceof Refusal)
    return new ConnectError(error.message, error.code, undefined, detailsOf(error.reason, error.particulars));
  const errorId = report("A request failed", error);
  if (error instanceof StoreFull) {
    const message = `the server's storage is full, so nothing was stored (error ${errorId})`;
    return new ConnectError(
      message,
      Code.ResourceExhausted,
      undefined,
      detailsOf(ErrorReason.STORAGE_FULL, { errorId }),
    );
  }
  if (error instanceof StoreUnreachable) {
    return new ConnectError(`the server cannot reach its database (error ${errorId})`, Code.Unavailable);
  }
  return new ConnectError(
    `internal error ${errorId}; the server's log has the cause`,
    Code.Internal,
    undefined,
    detailsOf(undefined, { errorId }),
  );
}

function detailsOf(reason: ErrorReason | undefined, particulars?: Particulars) {
  return reason || particulars ? [{ desc: ErrorDetailSchema, value: { reason, ...particulars } }] : [];
}
