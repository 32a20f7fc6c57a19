import { Code } from "@connectrpc/connect";
import { type ErrorDetail, ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { excess } from "../contract/text-size.js";
import type { Cause } from "./state.js";

const reasonsByDetail = {
  [ErrorReason.USER_CHANGED]: "user-changed",
  [ErrorReason.WITHDRAWN]: "stopped",
  [ErrorReason.RATE_LIMITED]: "rate-limited",
  [ErrorReason.QUEUE_FULL]: "queue-full",
  [ErrorReason.STORAGE_FULL]: "storage-full",
  [ErrorReason.BLOCKED]: "blocked",
  [ErrorReason.INVALID_MANIFEST]: "invalid-manifest",
  [ErrorReason.ORIGIN_NOT_ALLOWED]: "origin-not-allowed",
  [ErrorReason.KEY_REVOKED]: "key-revoked",
  [ErrorReason.KEY_UNKNOWN]: "key-unknown",
  [ErrorReason.FILE_NOT_TAKEN]: "file-not-taken",
} as const;

/** Any other code is what a cut connection or a proxy gives. */
const reasonsByCode = {
  [Code.InvalidArgument]: "invalid",
  [Code.NotFound]: "session-not-found",
  [Code.AlreadyExists]: "already-settled",
  [Code.PermissionDenied]: "forbidden",
  [Code.ResourceExhausted]: "too-large",
  [Code.FailedPrecondition]: "wrong-state",
  [Code.Unimplemented]: "no-server",
  [Code.Internal]: "server-error",
  [Code.Unauthenticated]: "unauthenticated",
} as const;

export type ChatErrorReason =
  | (typeof reasonsByDetail)[keyof typeof reasonsByDetail]
  | (typeof reasonsByCode)[keyof typeof reasonsByCode]
  | "unreachable"
  | "headers-failed"
  | "reloaded"
  | "expired"
  | "cancelled"
  | "disposed";

type Reasons = Record<number, ChatErrorReason | undefined>;

/** The typed detail of a refusal. */
export type Detail = Partial<Pick<ErrorDetail, "reason" | "userMessage" | "invalidField" | "errorId">>;

/** All that the client rejects with. Act on `reason`: the message is English, and its words may change. */
export class ChatError extends Error {
  override readonly name = "ChatError";
  /** Connect's code, if the server or the network is the cause. */
  readonly code?: Code;
  /** The response's headers, if there was one. */
  readonly metadata?: Headers;
  /** For "rate-limited": when to try again, in milliseconds since 1970. */
  readonly retryTime?: number;
  /** What a UI needs in order to tell the user in its own words. */
  readonly particulars?: Omit<Cause, "kind" | "retryTime">;

  constructor(
    readonly reason: ChatErrorReason,
    message: string,
    { cause, ...details }: Partial<Pick<ChatError, "cause" | "code" | "metadata" | "retryTime" | "particulars">> = {},
  ) {
    super(message, { cause });
    Object.assign(this, details);
  }
}

/** Reads what a stub threw. By its shape, since importing ConnectError would put the protobuf runtime in every bundle. */
export function errorFromCall(cause: unknown, detail: Detail | undefined, baseUrl: string): ChatError {
  const { code = Code.Unknown, metadata } = Object(cause) as { code?: Code; metadata?: Headers };
  const waitMs = code === Code.ResourceExhausted ? Number(metadata?.get("retry-after")) * 1_000 : 0;
  const reason =
    (reasonsByDetail as Reasons)[detail?.reason ?? 0] ??
    (waitMs ? "rate-limited" : ((reasonsByCode as Reasons)[code] ?? "unreachable"));
  // The network's and a proxy's own words, such as "HTTP 404", are of little help.
  const where = `${baseUrl || "/"} (${messageOf(cause)})`;
  let message = messageOf(cause);
  if (code === Code.Unknown) message = `Cannot reach the assistant at ${where}.`;
  if (reason === "no-server") {
    message = `There is no assistant at ${where}. Check basePrefix, the server's prefix and your proxy.`;
  }
  const { userMessage, invalidField, errorId } = detail ?? {};
  const particulars = {
    ...(userMessage && { userMessage }),
    ...(invalidField && { invalidField }),
    ...(errorId && { errorId }),
  };
  return new ChatError(reason, message, {
    cause,
    code,
    metadata,
    particulars,
    retryTime: waitMs ? Date.now() + waitMs : undefined,
  });
}

/** Undefined if the text is within the server's limit. The limit is in bytes, and a person counts characters. */
export function lengthError(what: string, text: string, maxBytes: number): ChatError | undefined {
  const problem = excess(what, text, maxBytes);
  if (!problem) return undefined;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  const excessLength = text.slice(read).replace(/[\u{10000}-\u{10ffff}]/gu, " ").length;
  return new ChatError("invalid", problem, { particulars: { excessLength } });
}

export function hasReason(error: unknown, ...reasons: ChatErrorReason[]): boolean {
  // By its name, since each of the embed's files has a copy of the class.
  return (error as Error | undefined)?.name === "ChatError" && reasons.includes((error as ChatError).reason);
}

/** Whether the server has said no for good. A proxy's 403 or 404 has another reason, and may end with the deploy. */
export function isFinal(error: unknown): boolean {
  const malformed = hasReason(error, "invalid", "invalid-manifest", "too-large", "blocked");
  return malformed || hasReason(error, "session-not-found", "already-settled", "wrong-state", "stopped");
}

/** Whether nothing will get through until the page has other credentials. */
export function needsCredentials(error: unknown): boolean {
  return hasReason(error, "unauthenticated", "user-changed", "key-revoked", "key-unknown", "origin-not-allowed");
}

/** Whether the same request might succeed in a moment. */
export function mayPass(error: unknown): boolean {
  return hasReason(error, "unreachable", "server-error", "headers-failed", "queue-full");
}

/** An error as the store holds it. */
export interface Failure {
  /** For developers. The chat draws only the `cause`. */
  error: string;
  cause: Cause | undefined;
}

export const noFailure = { error: undefined, cause: undefined };

const causeKinds: Partial<Record<ChatErrorReason, Cause["kind"]>> = {
  unreachable: "unreachable",
  "origin-not-allowed": "unreachable",
  unauthenticated: "unauthenticated",
  "key-revoked": "unauthenticated",
  "key-unknown": "unauthenticated",
  "rate-limited": "rate-limited",
  "user-changed": "user-changed",
  reloaded: "reloaded",
  expired: "expired",
  stopped: "stopped",
  "queue-full": "busy",
  "too-large": "too-long",
  blocked: "blocked",
  invalid: "invalid",
  "session-not-found": "outdated",
  "already-settled": "outdated",
  "wrong-state": "outdated",
  forbidden: "forbidden",
  "server-error": "server-error",
  "storage-full": "server-error",
};

export function failureOf(error: unknown): Failure {
  const { reason, retryTime, particulars } = error instanceof ChatError ? error : ({} as Partial<ChatError>);
  const kind = particulars?.excessLength ? "too-long" : reason && causeKinds[reason];
  return { error: messageOf(error), cause: kind && { kind, ...(retryTime && { retryTime }), ...particulars } };
}

/** Words for anything that was thrown. */
export function messageOf(error: unknown): string {
  const { rawMessage, message } = Object(error) as { rawMessage?: unknown; message?: unknown };
  const words = rawMessage || message || error;
  // Not every object can be made a string, and those that can mostly give "[object Object]".
  return Object(words) === words ? "An error with no message was thrown." : String(words);
}
