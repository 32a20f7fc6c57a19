import type { UniversalServerRequest } from "@connectrpc/connect/protocol";
import { checkOrigin } from "../access/origins.js";

export interface CorsOptions {
  /** Each exact, such as "https://shop.example". */
  origins: readonly string[];
  /** Lets those origins send cookies. */
  credentials?: boolean;
}

/** The headers that let this request's page read the answer. There are none unless its origin is allowed. */
export type Cors = (request: UniversalServerRequest) => Promise<Record<string, string> | undefined>;

export function createCors(options: CorsOptions | undefined, keyNames: (origin: string) => Promise<boolean>): Cors {
  const { origins, credentials } = options ?? { origins: [] };
  if (!Array.isArray(origins)) throw new Error('`cors` must be { origins: ["https://…"] }. There is no wildcard.');
  for (const origin of origins) checkOrigin(origin);

  return async ({ header, method }) => {
    const origin = header.get("Origin");
    if (!origin) return undefined;
    const asked = method === "OPTIONS" ? (header.get("Access-Control-Request-Headers") ?? "") : undefined;
    const bringsKey = asked === undefined ? header.has("Sidecall-Key") : /\bsidecall-key\b/i.test(asked);
    const isListed = origins.includes(origin);
    // A key's origins are let in only with a key, and never with cookies.
    if (!isListed && !(bringsKey && (await keyNames(origin)))) return undefined;
    return {
      "Access-Control-Allow-Origin": origin,
      ...(isListed && credentials && { "Access-Control-Allow-Credentials": "true" }),
      ...(asked === undefined
        ? { "Access-Control-Expose-Headers": "Retry-After, Grpc-Status, Grpc-Message, Grpc-Status-Details-Bin" }
        : {
            "Access-Control-Allow-Methods": "GET, POST",
            "Access-Control-Allow-Headers": asked,
            "Access-Control-Max-Age": "7200",
          }),
    };
  };
}
