import type { UniversalServerRequest } from "@connectrpc/connect/protocol";
import { chatKey } from "../access/authenticate-keys.js";
import type { KeyRing } from "../access/keys.js";
import { checkOrigin } from "../access/origins.js";
import type { RefusalLog } from "../access/refusal-log.js";

export interface CorsOptions {
  /** Each exact, such as "https://shop.example". */
  origins: readonly string[];
  /** Lets those origins send cookies. */
  credentials?: boolean;
}

interface Verdict {
  /** Those that let the request's page read the answer. */
  headers?: Record<string, string>;
  /** To throw in place of an answer. The request must reach no route. */
  refusal?: unknown;
}

export type Cors = (request: UniversalServerRequest) => Promise<Verdict>;

export function checkCors(options: CorsOptions | undefined): void {
  const { origins } = options ?? { origins: [] };
  if (!Array.isArray(origins)) throw new Error('`cors` must be { origins: ["https://…"] }. There is no wildcard.');
  for (const origin of origins) checkOrigin(origin);
}

/**
 * A listed origin is let in. A key's origins are let in only with a key, and never with cookies. Any other page that
 * brings a key may read why it is refused, and nothing else.
 */
export function createCors(options: CorsOptions | undefined, keys: KeyRing, refusals: RefusalLog): Cors {
  const isListed = (origin: string): boolean => options?.origins.includes(origin) === true;
  const allowing = (origin: string): Record<string, string> => ({
    "Access-Control-Allow-Origin": origin,
    ...(isListed(origin) && options?.credentials && { "Access-Control-Allow-Credentials": "true" }),
  });

  async function ofPreflight(origin: string, header: Headers): Promise<Verdict> {
    const asked = header.get("Access-Control-Request-Headers") ?? "";
    const bringsKey = asked.split(",").some((name) => name.trim().toLowerCase() === "sidecall-key");
    if (!isListed(origin) && !bringsKey) {
      refusals.ofOrigin(origin);
      return {};
    }
    const isKnown = isListed(origin) || (await keys.namesOrigin(origin));
    const headers = {
      ...allowing(origin),
      "Access-Control-Allow-Methods": "GET, POST",
      "Access-Control-Allow-Headers": asked,
      // A browser that remembered this would let a stranger's next request through without the key that gets it refused.
      "Access-Control-Max-Age": isKnown ? "7200" : "0",
    };
    return { headers };
  }

  async function ofRequest(origin: string, header: Headers): Promise<Verdict> {
    const headers = { ...allowing(origin), "Access-Control-Expose-Headers": "Retry-After, Grpc-Status, Grpc-Message" };
    if (isListed(origin)) return { headers };
    const token = header.get("Sidecall-Key");
    // The server's own pages send an Origin too, and need no headers.
    if (token === null) return {};
    try {
      // This does not rest on `authenticate`, which may never look at a key.
      if (!(await keys.namesOrigin(origin))) await chatKey({ findKey: keys.find }, token, origin);
      return { headers };
    } catch (refusal) {
      refusals.ofKey(refusal, header);
      return { headers, refusal };
    }
  }

  return async ({ header, method }) => {
    const origin = header.get("Origin");
    if (!origin) return {};
    return method === "OPTIONS" ? ofPreflight(origin, header) : ofRequest(origin, header);
  };
}
