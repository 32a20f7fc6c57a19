/** A step went wrong in a way that Sidecall itself noticed. The message is safe to show. */
export class StepFault extends Error {
  constructor(
    message: string,
    readonly isRetryable: boolean,
  ) {
    super(message);
  }
}

export interface Failure {
  /** Safe to show: it holds nothing that the provider said. */
  message: string;
  /** What may help: trying again, a shorter history, or one without files or the provider's own reasoning. */
  remedy?: "retry" | "trim" | "strip";
  retryAfterMs?: number;
}

/** The fields that provider packages put on their errors, which are often not Errors. */
interface ProviderError {
  name?: string;
  message?: string;
  code?: string;
  statusCode?: number;
  isRetryable?: boolean;
  responseHeaders?: Record<string, string>;
}

export const turnTooLong = "This turn is too long for the model. Try again with less.";

const overflow = /(prompt|input) is too long|context[ _](length|window|size)|input token count.*exceeds/i;

/** Reads what a provider threw or streamed. */
export function failureOf(error: unknown, now: number): Failure {
  if (error instanceof StepFault) return { message: error.message, remedy: error.isRetryable ? "retry" : undefined };
  const { name, message, code, statusCode, isRetryable, responseHeaders } = Object(error) as ProviderError;
  const said = `${code} ${message}`;
  if (name === "AI_LoadAPIKeyError") return { message: "The model has no API key. Set one on the server." };
  if (statusCode === 401 || statusCode === 403 || (statusCode === 400 && /api key/i.test(said))) {
    return { message: "The model's provider refused the API key. Check the key that the server uses." };
  }
  if (statusCode !== 429 && overflow.test(said)) {
    return { message: turnTooLong, remedy: "trim" };
  }
  if (statusCode === 404 || statusCode === 405) {
    return { message: "The model was not found. Check the model's URL and name on the server.", remedy: "strip" };
  }
  // Some packages refuse a file themselves, and some servers do so with a 500.
  const isUnsupported = name === "AI_UnsupportedFunctionalityError" || /not supported|unsupported/i.test(said);
  if (statusCode === 400 || statusCode === 413 || statusCode === 422 || isUnsupported) {
    return { message: "The model's provider refused the request.", remedy: "strip" };
  }
  const remedy = isRetryable === false ? undefined : "retry";
  if (name === "AI_APICallError" && statusCode === undefined) {
    return { message: "The model could not be reached. Check its URL on the server, and that it is running.", remedy };
  }
  const retryAfterMs = retryAfterOf(responseHeaders?.["retry-after"], now);
  const problem = statusCode === 429 ? "is over its rate limit or quota" : "failed to answer";
  return { message: `The model ${problem}. Try again in a moment.`, remedy, retryAfterMs };
}

function retryAfterOf(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - now : Number(header) * 1000;
  return ms >= 0 ? ms : undefined;
}
