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
  const inKind = new Headers({ "Content-Type": type });
  if (grpc.parseContentType(type)) {
    return { status: 200, header: inKind, trailer: grpc.setTrailerStatus(new Headers(), error) };
  }
  if (grpcWeb.parseContentType(type)) return { status: 200, header: grpc.setTrailerStatus(inKind, error) };
  const header = new Headers(error.metadata);
  header.set("Content-Type", "application/json");
  return { status, header, body: bodyOf(errorToJsonBytes(error, undefined)) };
}

export async function* bodyOf(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  yield bytes;
}
