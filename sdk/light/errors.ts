import { Code } from "@connectrpc/connect";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import type { Detail } from "../client/errors.js";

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
  /** Sidecall's server gives each detail as JSON too, in `debug`. */
  details?: { type?: string; debug?: Omit<Detail, "reason"> & { reason?: string | number } }[];
}

/** Has the `code` and `metadata` of a ConnectError. */
export class CallError extends Error {
  constructor(
    message: string,
    readonly code: Code,
    readonly metadata?: Headers,
    readonly detail?: Detail,
  ) {
    super(message);
  }
}

export function errorFromJson(json: ErrorJson | undefined, status: number, metadata: Headers): CallError {
  const code = codeNames.indexOf(json?.code as string) + 1;
  if (!code) return new CallError(`HTTP ${status}`, codesByStatus[status] ?? Code.Unknown, metadata);
  const detail = json?.details?.find(({ type }) => type === "sidecall.v1.ErrorDetail")?.debug;
  const reason = ErrorReason[String(detail?.reason).replace("ERROR_REASON_", "") as keyof typeof ErrorReason];
  return new CallError(json?.message || `HTTP ${status}`, code, metadata, { ...detail, reason });
}
