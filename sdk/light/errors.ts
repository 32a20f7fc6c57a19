import type { Code } from "@connectrpc/connect";
import * as codes from "../client/codes.js";

/** In order of `Code`, which starts at 1. */
const codeNames =
  "canceled unknown invalid_argument deadline_exceeded not_found already_exists permission_denied resource_exhausted failed_precondition aborted out_of_range unimplemented internal unavailable data_loss unauthenticated".split(
    " ",
  );

/** What the Connect protocol makes of an answer from something other than the server, such as a proxy. */
const codesByStatus: Record<number, Code> = {
  400: codes.Internal,
  401: codes.Unauthenticated,
  403: codes.PermissionDenied,
  404: codes.Unimplemented,
  429: codes.Unavailable,
  502: codes.Unavailable,
  503: codes.Unavailable,
  504: codes.Unavailable,
};

export interface ErrorJson {
  code?: string;
  message?: string;
}

/** An error with the `code` and `metadata` of a ConnectError. */
export function callError(message: string, code: Code, metadata?: Headers): Error {
  return Object.assign(new Error(message), { code, metadata });
}

export function errorFromJson(json: ErrorJson | undefined, status: number, metadata: Headers): Error {
  const code = codeNames.indexOf(json?.code as string) + 1;
  return callError(
    (code && json?.message) || `HTTP ${status}`,
    code || (codesByStatus[status] ?? codes.Unknown),
    metadata,
  );
}
