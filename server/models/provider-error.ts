/** What a provider threw or streamed, in one shape. */
export interface ProviderError {
  name: string | undefined;
  status: number | undefined;
  /** Its codes and its message. */
  said: string;
  isRetryable: boolean | undefined;
  /** No answer came at all. */
  isUnreachable: boolean;
  retryAfterMs: number | undefined;
}

/** The fields that provider packages put on their errors, which are often not Errors. */
interface Fields {
  name?: string;
  message?: string;
  code?: string | number;
  type?: string;
  statusCode?: number;
  isRetryable?: boolean;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  cause?: unknown;
  error?: unknown;
}

export function providerErrorOf(error: unknown, now: number): ProviderError {
  const outer = Object(error) as Fields;
  // Vercel's gateway wraps the error that has the response.
  const beneath = Object(outer.cause) as Fields;
  const http = beneath.name === "AI_APICallError" ? beneath : outer;
  // An error in a stream may come still in its envelope.
  const inner = Object(outer.error ?? bodyOf(http).error) as Fields;
  // OpenRouter gives the status of an error in a stream as its code.
  const status = http.statusCode ?? [outer.code, inner.code].map(Number).find((code) => code >= 400 && code < 600);
  return {
    name: outer.name,
    status,
    said: [outer.code, outer.type, inner.code, inner.type, outer.message ?? inner.message].filter(Boolean).join(" "),
    isRetryable: outer.isRetryable,
    isUnreachable: http.name === "AI_APICallError" && status === undefined,
    retryAfterMs: delayOf(http, now),
  };
}

function bodyOf({ responseBody = "" }: Fields): Fields {
  try {
    return Object(JSON.parse(responseBody));
  } catch {
    return {};
  }
}

function delayOf({ responseHeaders: headers, responseBody }: Fields, now: number): number | undefined {
  const header = headers?.["retry-after"] || undefined;
  // Gemini sends no header, but a google.rpc.RetryInfo in the body.
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(responseBody ?? "")?.[1];
  const delays = [
    Number(headers?.["retry-after-ms"] || undefined),
    Number(header ?? inBody) * 1_000,
    Date.parse(header ?? "") - now,
  ];
  return delays.find((ms) => ms >= 0);
}
