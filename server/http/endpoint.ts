import { Code, ConnectError } from "@connectrpc/connect";
import type { UniversalServerRequest } from "@connectrpc/connect/protocol";
import type { State } from "../../sdk/contract/state.js";
import type { User } from "../../sdk/contract/tool.js";
import type { SessionClient } from "../commands/local-client.js";
import type { Report } from "../diagnostics.js";
import { countJsonFields } from "../field-count.js";
import { parseJson } from "../json.js";
import { type BodyRoom, bodyInRoom, type HeldBody } from "./body-room.js";
import { checkFieldCount, inTurn } from "./checked-body.js";
import { errorResponse } from "./errors.js";
import type { Route } from "./http.js";

/** More than a command may have, since another protocol may send the whole history each time. */
const maxFields = 200_000;

export interface EndpointRequest {
  headers: Headers;
  /** Parsed from JSON, within the limits of size and nesting. */
  body: unknown;
  /** Acts as the authenticated user, under their limits and the guards. */
  client: SessionClient;
  /** Aborts when the caller goes. */
  signal: AbortSignal;
}

/** Answers a POST of JSON in another protocol. A ConnectError that it throws becomes the matching HTTP error. */
export type Endpoint = (request: EndpointRequest) => Promise<{ header: Headers; body: AsyncIterable<Uint8Array> }>;

/** Gives endpoints by their path under the prefix, such as "/ag-ui/shop". */
export type Adapter = (server: {
  agents: readonly string[];
  statesOf(agent: string): readonly State[];
}) => Record<string, Endpoint>;

export function endpointRoute(
  endpoint: Endpoint,
  clientFor: (request: UniversalServerRequest, address?: string) => Promise<{ user: User; client: SessionClient }>,
  room: BodyRoom,
  report: Report,
): Route {
  return {
    methods: ["POST"],
    async handle(request, address) {
      const { user, client } = await clientFor(request, address);
      const { header: headers, signal } = request;
      // A cross-site form cannot send this type.
      if (!/^application\/json\s*(;|$)/i.test(headers.get("Content-Type") ?? "")) {
        return errorResponse(
          request,
          new ConnectError("Content-Type must be application/json", Code.InvalidArgument),
          415,
        );
      }
      const held = bodyInRoom(room, user, request);
      try {
        const { header, body } = await endpoint({ headers, body: await jsonOf(held, user), client, signal });
        return { status: 200, header, isPlainStream: true, body: reporting(body, signal, report), onEnd: held.release };
      } catch (error) {
        held.release();
        if (error instanceof ConnectError) return errorResponse(request, error);
        throw error;
      }
    },
  };
}

/** Once a body has begun, a fault can only cut it, so the log is the one place to say why. */
async function* reporting(body: AsyncIterable<Uint8Array>, signal: AbortSignal, report: Report) {
  try {
    yield* body;
  } catch (error) {
    if (!signal.aborted) report("An endpoint failed", error);
    throw error;
  }
}

async function jsonOf({ readAll, shrinkTo }: HeldBody, user: User): Promise<unknown> {
  const bytes = await readAll();
  shrinkTo(bytes.length);
  return inTurn(user, () => {
    checkFieldCount(countJsonFields(bytes, maxFields), maxFields);
    return parseJson("the body", new TextDecoder().decode(bytes));
  });
}
