// The only file of the client that pulls descriptors and the protobuf runtime into a bundle.
import { ConnectError, createClient, type Transport } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ErrorDetailSchema } from "../../gen/ts/sidecall/v1/error_pb.js";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import type { Link, SessionStub } from "./api.js";

/** For any client that throws ConnectErrors. */
export function linkFromStub(stub: SessionStub): Link {
  return { stub: () => stub, detailOf: (error) => ConnectError.from(error).findDetails(ErrorDetailSchema)[0] };
}

export function linkFromTransport(transport: Transport): Link {
  return linkFromStub(createClient(SessionService, transport));
}

export function createConnectLink(baseUrl: string, credentials: RequestCredentials | undefined): Link {
  const stubOver = (send?: typeof fetch): SessionStub =>
    createClient(
      SessionService,
      createConnectTransport({
        baseUrl,
        useBinaryFormat: true,
        // With connect-web's "error", Node 20's fetch stops heeding its signal after a garbage collection.
        fetch: (input, init) => (send ?? fetch)(input, { ...init, credentials, redirect: "manual" }),
      }),
    );
  const usual = stubOver();
  return { ...linkFromStub(usual), stub: (send) => (send ? stubOver(send) : usual) };
}
