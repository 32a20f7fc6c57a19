// The only file of the client that pulls descriptors and the protobuf runtime into a bundle.
import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import type { SessionStub } from "./api.js";

export function createConnectStub(baseUrl: string, credentials: RequestCredentials | undefined): SessionStub {
  const transport = createConnectTransport({
    baseUrl,
    useBinaryFormat: true,
    fetch: (input, init) => fetch(input, { ...init, credentials }),
  });
  return createClient(SessionService, transport);
}
