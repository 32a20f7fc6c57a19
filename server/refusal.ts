import { Code } from "@connectrpc/connect";
import type { ErrorDetail, ErrorReason } from "../gen/ts/sidecall/v1/error_pb.js";

/** What a client needs in order to tell the user in its own words. */
export type Particulars = Partial<Pick<ErrorDetail, "userMessage" | "invalidField" | "errorId">>;

/**
 * Says no to a caller, in words that are safe for them to read. Nothing else that is thrown reaches a
 * client: not even a ConnectError, which the app's own code may have got from an internal service.
 */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly code: Code,
    /** For a refusal whose code alone does not tell a client what to do. */
    readonly reason?: ErrorReason,
    readonly particulars?: Particulars,
  ) {
    super(message);
  }
}

/** Something is wrong with a value from a client, a model or a tool. The message names what. */
export class InvalidValue extends Refusal {
  constructor(message: string, reason?: ErrorReason, particulars?: Particulars) {
    super(message, Code.InvalidArgument, reason, particulars);
  }
}

export function shuttingDown(): Refusal {
  return new Refusal("the server is shutting down", Code.Unavailable);
}
