import type { ConnectError } from "@connectrpc/connect";
import type { UniversalServerRequest, UniversalServerResponse } from "@connectrpc/connect/protocol";
import { codeToHttpStatus, errorToJsonBytes } from "@connectrpc/connect/protocol-connect";
import * as grpc from "@connectrpc/connect/protocol-grpc";
import * as grpcWeb from "@connectrpc/connect/protocol-grpc-web";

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
