import type { NoticeCause } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { complaintsOf } from "./complaints.js";
import { providerErrorOf } from "./provider-error.js";

/** A step went wrong in a way that Sidecall itself noticed. The message is safe to show. */
export class StepFault extends Error {
  constructor(
    message: string,
    readonly isRetryable: boolean,
    readonly noticeCause?: NoticeCause,
  ) {
    super(message);
  }
}

export class ModelHung extends StepFault {
  constructor() {
    super("The model took too long to answer. Try again.", true);
  }
}

export interface Failure {
  /** Safe to show: it holds nothing that the provider said. */
  message: string;
  /** What may help: trying again, a shorter history, or one without files or the provider's own reasoning. */
  remedy?: "retry" | "trim" | "strip";
  retryAfterMs?: number;
  /** The fault is this model's or its account's, and not the request's, so another model may well answer. */
  isDown?: boolean;
}

/** A wait that is not worth naming. */
export const briefWaitMs = 30_000;

export const turnTooLong = "This turn is too long for the model. Try again with less.";

// OpenAI says this with a 429, Anthropic with a 400, and xAI and OpenRouter with a 403.
const outOfCredit =
  /insufficient[ _](quota|credits|balance|funds)|credit balance|billing_(error|hard_limit)|key limit exceeded|spending limit/i;

/** Reads what a provider threw or streamed. */
export function failureOf(error: unknown, now: number): Failure {
  if (error instanceof StepFault) {
    return { message: error.message, ...(error.isRetryable && { remedy: "retry", isDown: true }) };
  }
  const { name, status, said, isRetryable, isUnreachable, retryAfterMs } = providerErrorOf(error, now);
  if (name === "AI_LoadAPIKeyError")
    return { message: "The model has no API key. Set one on the server.", isDown: true };
  const [complaint] = complaintsOf(error);
  if (complaint === "filter") {
    return { message: "The model's provider refused the message because of its content." };
  }
  if (status === 402 || outOfCredit.test(said)) {
    return { message: "The model's account is out of credit. Add credit, or raise its limit.", isDown: true };
  }
  if (status === 401 || status === 403 || (status === 400 && /api key/i.test(said))) {
    return { message: "The model's provider refused the API key. Check the key that the server uses.", isDown: true };
  }
  if (complaint === "tooLong") {
    return { message: turnTooLong, remedy: "trim" };
  }
  if (status === 404 || status === 405) {
    const message = "The model was not found. Check the model's URL and name on the server.";
    return { message, remedy: "strip", isDown: true };
  }
  // Some packages refuse a file themselves, and some servers do so with a 500.
  const isUnsupported = name === "AI_UnsupportedFunctionalityError" || /not supported|unsupported/i.test(said);
  if (status === 400 || status === 413 || status === 422 || isUnsupported) {
    return { message: "The model's provider refused the request.", remedy: "strip" };
  }
  const down = { remedy: isRetryable === false ? undefined : "retry", retryAfterMs, isDown: true } as const;
  if (isUnreachable) {
    return { message: "The model could not be reached. Check its URL on the server, and that it is running.", ...down };
  }
  const problem = status === 429 ? "is over its rate limit or quota" : "failed to answer";
  return { message: `The model ${problem}. Try again ${whenIs(retryAfterMs)}.`, ...down };
}

function whenIs(delayMs = 0): string {
  if (delayMs <= briefWaitMs) return "in a moment";
  const minutes = Math.ceil(delayMs / 60_000);
  const time = new Intl.RelativeTimeFormat("en");
  return minutes < 120 ? time.format(minutes, "minute") : time.format(Math.round(minutes / 60), "hour");
}
