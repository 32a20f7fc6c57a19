import { Code, ConnectError } from "@connectrpc/connect";
import type { UniversalServerRequest, UniversalServerResponse } from "@connectrpc/connect/protocol";
import { codeToHttpStatus, errorToJsonBytes } from "@connectrpc/connect/protocol-connect";
import * as grpc from "@connectrpc/connect/protocol-grpc";
import * as grpcWeb from "@connectrpc/connect/protocol-grpc-web";
import { ErrorDetailSchema, ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { LimitReached } from "../access/limiter.js";
import type { Report } from "../diagnostics.js";
import { Refusal } from "../refusal.js";
import { StoreFull, StoreUnreachable } from "../store/store.js";

/** What a caller may read of anything that was thrown. */
export function safeError(error: unknown, report: Report): ConnectError {
  if (error instanceof LimitReached) {
    const seconds = Math.max(1, Math.ceil((error.retryTime - Date.now()) / 1_000));
    return new ConnectError(error.message, error.code, { "Retry-After": String(seconds) }, detailsOf(error.reason));
  }
  if (error instanceof Refusal) return new ConnectError(error.message, error.code, undefined, detailsOf(error.reason));
  const errorId = report("A request failed", error);
  if (error instanceof StoreFull) {
    const message = `the server's storage is full, so nothing was stored (error ${errorId})`;
    return new ConnectError(message, Code.ResourceExhausted, undefined, detailsOf(ErrorReason.STORAGE_FULL));
  }
  if (error instanceof StoreUnreachable) {
    return new ConnectError(`the server cannot reach its database (error ${errorId})`, Code.Unavailable);
  }
  return new ConnectError(`internal error ${errorId}; the server's log has the cause`, Code.Internal);
}

function detailsOf(reason: ErrorReason | undefined) {
  return reason ? [{ desc: ErrorDetailSchema, value: { reason } }] : [];
}

/** An error in the request's own protocol. A Connect stream reads its code from the HTTP status. */
export function errorResponse(
  request: Pick<UniversalServerRequest, "header">,
  error: ConnectError,
  status = codeToHttpStatus(error.code),
): UniversalServerResponse {
  const type = request.header.get("Content-Type") ?? "";
  const header = new Headers(error.metadata);
  const isGrpc = grpc.parseContentType(type);
  header.set("Content-Type", isGrpc || grpcWeb.parseContentType(type) ? type : "application/json");
  if (isGrpc) return { status: 200, header, trailer: grpc.setTrailerStatus(new Headers(), error) };
  if (grpcWeb.parseContentType(type)) return { status: 200, header: grpc.setTrailerStatus(header, error) };
  return { status, header, body: bodyOf(errorToJsonBytes(error, undefined)) };
}

export async function* bodyOf(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  yield bytes;
}
