import type { RequestListener } from "node:http";
import { parseArgs } from "node:util";
import type { Keys } from "../access/keys.js";
import { createSidecall, type SidecallOptions } from "../sidecall.js";
import { grpcPortHelp, portsOf, serveUntilSignal, type Urls } from "./listen.js";
import { type ModelChoice, modelChoiceOf, modelFlags, modelHelp } from "./model-flags.js";

export const demoHelp = `sidecall demo [--port N] [--grpc-port N] [--db FILE] [--model-url URL --model NAME]

  --port N          The port, on 127.0.0.1. Defaults to 8080; 0 takes any free one.
${grpcPortHelp}
  --db FILE         Where conversations are kept: a file, or a postgres:// URL. Defaults to sidecall-demo.db.
${modelHelp}`;

/** What the shop's module exports. It is loaded at run time, as a user's would be, so the server knows no shop. */
interface DemoModule {
  createDemo(model: { modelUrl?: string; model?: string; apiKey?: string }): {
    options: SidecallOptions;
    site: RequestListener;
  };
}

export async function loadDemo(choice?: ModelChoice) {
  const { createDemo }: DemoModule = await import(new URL("../../web/shop/demo.js", import.meta.url).href);
  return createDemo({ ...choice, apiKey: process.env.OPENAI_API_KEY });
}

export async function demo(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      ...modelFlags,
      port: { type: "string", default: "8080" },
      "grpc-port": { type: "string" },
      db: { type: "string", default: "sidecall-demo.db" },
    },
  });
  const ports = portsOf(values);
  const choice = modelChoiceOf(values);
  const { options, site } = await loadDemo(choice);
  const sidecall = createSidecall({ ...options, database: values.db });
  const handler: RequestListener = (request, response) => {
    // The demo lets anyone in, so a site that points its own name at 127.0.0.1 must not reach it.
    if (/^(localhost|127\.0\.0\.1)(:\d+)?$/.test(request.headers.host ?? "")) {
      sidecall.node(request, response, () => site(request, response));
    } else response.writeHead(403).end("The demo answers only as localhost or 127.0.0.1.\n");
  };
  const onListening = ({ url, grpcUrl }: Urls): void => {
    console.log(`The Sidecall demo is at ${url} (${choice ? `model ${choice.model}` : "scripted model"})`);
    if (grpcUrl) console.log(`It speaks gRPC at ${new URL(grpcUrl).host}, without TLS`);
    newConsoleToken(sidecall.keys).then(
      (token) => console.log(`Its console is at ${url}/console#token=${token}`),
      (error) => console.error(`sidecall: No token could be made for the console: ${error.message}`),
    );
  };
  // No browser speaks HTTP/2 without TLS, so no site can reach the gRPC port.
  await serveUntilSignal(sidecall, { host: "127.0.0.1", ...ports, handler, grpcHandler: sidecall.node, onListening });
}

/** A token cannot be read again, so each start makes one and ends the last. */
async function newConsoleToken(keys: Keys): Promise<string> {
  const name = "The demo's console";
  for (const key of await keys.list()) if (key.name === name && !key.revokeTime) await keys.revoke(key.id);
  return (await keys.create({ kind: "management", name })).token;
}
