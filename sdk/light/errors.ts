import { Code } from "@connectrpc/connect";

/** In order of `Code`, which starts at 1. */
const codeNames =
  "canceled unknown invalid_argument deadline_exceeded not_found already_exists permission_denied resource_exhausted failed_precondition aborted out_of_range unimplemented internal unavailable data_loss unauthenticated".split(
    " ",
  );

/** What the Connect protocol makes of an answer from something other than the server, such as a proxy. */
const codesByStatus: Record<number, Code> = {
  400: Code.Internal,
  401: Code.Unauthenticated,
  403: Code.PermissionDenied,
  404: Code.Unimplemented,
  429: Code.Unavailable,
  502: Code.Unavailable,
  503: Code.Unavailable,
  504: Code.Unavailable,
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
    code || (codesByStatus[status] ?? Code.Unknown),
    metadata,
  );
}
