import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { parseArgs } from "node:util";
import { createSidecall, type SidecallOptions } from "../sidecall.js";
import { UsageError } from "./usage-error.js";

export const demoHelp = `sidecall demo [--port N] [--db FILE] [--model-url URL --model NAME]

  --port N          The port, on 127.0.0.1. Defaults to 8080; 0 takes any free one.
  --db FILE         Where conversations are kept: a file, or a postgres:// URL. Defaults to sidecall-demo.db.
  --model-url URL   An OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1.
                    Its key is read from OPENAI_API_KEY. Without it, a script plays the model.
  --model NAME      The model to ask that endpoint for.`;

/** What the shop's module exports. It is loaded at run time, as a user's would be, so the server knows no shop. */
interface DemoModule {
  createDemo(model: { modelUrl?: string; model?: string; apiKey?: string }): {
    options: SidecallOptions;
    site: RequestListener;
  };
}

export async function demo(args: string[]): Promise<void> {
  const {
    port,
    db,
    model,
    "model-url": modelUrl,
  } = parseArgs({
    args,
    options: {
      port: { type: "string", default: "8080" },
      db: { type: "string", default: "sidecall-demo.db" },
      "model-url": { type: "string" },
      model: { type: "string" },
    },
  }).values;
  if (!/^\d+$/.test(port) || Number(port) > 65535) throw new UsageError("--port takes a number from 0 to 65535.");
  if ((modelUrl === undefined) !== (model === undefined)) throw new UsageError("--model-url and --model go together.");
  if (modelUrl !== undefined && !(/^https?:\/\//.test(modelUrl) && URL.canParse(modelUrl))) {
    throw new UsageError("--model-url takes a URL that starts with http:// or https://.");
  }

  const { createDemo }: DemoModule = await import(new URL("../../web/shop/demo.js", import.meta.url).href);
  const { options, site } = createDemo({ modelUrl, model, apiKey: process.env.OPENAI_API_KEY });
  const sidecall = createSidecall({ ...options, database: db });
  const server = createServer((request, response) => {
    // The demo lets anyone in, so a site that points its own name at 127.0.0.1 must not reach it.
    if (/^(localhost|127\.0\.0\.1)(:\d+)?$/.test(request.headers.host ?? "")) {
      sidecall.node(request, response, () => site(request, response));
    } else response.writeHead(403).end("The demo answers only as localhost or 127.0.0.1.\n");
  });
  try {
    await sidecall.ready();
    await listen(server, Number(port));
  } catch (error) {
    await sidecall.close();
    throw error;
  }
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, async () => {
      server.close();
      await sidecall.close();
      server.closeAllConnections();
    });
  }
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  console.log(`The Sidecall demo is at ${url} (${model ? `model ${model}` : "scripted model"})`);
}

async function listen(server: Server, port: number): Promise<void> {
  try {
    await once(server.listen(port, "127.0.0.1"), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const problem = code === "EADDRINUSE" ? `Port ${port} is in use` : `Cannot listen on port ${port} (${message})`;
    throw new Error(`${problem}. Choose another with --port.`, { cause });
  }
}
