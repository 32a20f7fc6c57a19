import { createHash } from "node:crypto";
import type { RequestListener } from "node:http";
import { fileURLToPath } from "node:url";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { User } from "sidecall";
import { agUi } from "sidecall/ag-ui";
import type { SidecallOptions } from "sidecall/server";
import sirv from "sirv";
import { createShopAgent } from "./agent.js";
import { productCarousel } from "./generated/welt/v1/assistant_sidecall.js";
import { shopScript } from "./script.js";

export interface DemoOptions {
  /** An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1. Without one, a script answers. */
  modelUrl?: string;
  model?: string;
  apiKey?: string;
}

/** The shop: the options for `createSidecall`, and a handler that serves the built page. */
export function createDemo({ modelUrl, model = "default", apiKey }: DemoOptions = {}): {
  options: SidecallOptions;
  site: RequestListener;
} {
  const provider = modelUrl && createOpenAICompatible({ name: "demo", baseURL: modelUrl, apiKey, includeUsage: true });
  return {
    options: {
      agents: { shop: createShopAgent(provider ? provider(model) : shopScript) },
      authenticate,
      adapters: [agUi({ widgets: [productCarousel] })],
    },
    site: sirv(fileURLToPath(new URL("public", import.meta.url)), { etag: true, maxAge: 0 }),
  };
}

/** For a demo only: any token is a user. A real app checks its own session or token here. */
function authenticate(request: Request): User {
  const token = request.headers.get("authorization")?.match(/^Bearer +(.+)$/i)?.[1];
  // User ids are stored, and tokens must not be.
  return { userId: token ? createHash("sha256").update(token).digest("hex") : "guest" };
}
