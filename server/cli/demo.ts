import type { RequestListener } from "node:http";
import { parseArgs } from "node:util";
import type { Keys } from "../access/keys.js";
import { createSidecall, type Sidecall, type SidecallOptions } from "../sidecall.js";
import { isPostgresUrl } from "../store/open.js";
import { grpcPortHelp, portsOf, serveUntilSignal, type Urls } from "./listen.js";
import { type ModelChoice, modelChoiceOf, modelFlags, modelHelp } from "./model-flags.js";
import { UsageError } from "./usage-error.js";

export const demoHelp = `sidecall demo [--app shop|desk] [--port N] [--grpc-port N] [--db FILE] [--model-url URL --model NAME]

  --app NAME        shop, a boot shop (the default), or desk, a support desk.
  --port N          The port, on 127.0.0.1. Defaults to 8080; 0 takes any free one.
${grpcPortHelp}
  --db FILE         Where conversations are kept: a file, or a postgres:// URL. Defaults to sidecall-demo.db,
                    or sidecall-desk.db for the desk. The app's own data is in a file beside it.
${modelHelp}`;

const defaultDatabases = { shop: "sidecall-demo.db", desk: "sidecall-desk.db" };

type App = keyof typeof defaultDatabases;

/** What a demo's module exports. It is loaded at run time, as a user's would be, so the server knows no shop. */
interface DemoModule {
  createDemo(options: Partial<ModelChoice> & { apiKey?: string; dataFile?: string }): {
    options: SidecallOptions;
    site: RequestListener;
    start?(sidecall: Sidecall): void;
  };
}

export async function loadDemo(app: App, choice?: ModelChoice, dataFile?: string) {
  const { createDemo }: DemoModule = await import(new URL(`../../web/${app}/demo.js`, import.meta.url).href);
  return createDemo({ ...choice, apiKey: process.env.OPENAI_API_KEY, dataFile });
}

function appOf(name: string): App {
  if (Object.hasOwn(defaultDatabases, name)) return name as App;
  throw new UsageError("--app takes shop or desk.");
}

/** The app's own data lasts as long as its conversations do. */
function dataFileOf(app: App, database: string): string {
  if (database === ":memory:") return database;
  const file = isPostgresUrl(database) ? defaultDatabases[app] : database;
  return `${file.replace(/\.db$/, "")}.${app}-data.db`;
}

export async function demo(args: string[]): Promise<void> {
  const { values } = parseArgs({
    args,
    options: {
      ...modelFlags,
      app: { type: "string", default: "shop" },
      port: { type: "string", default: "8080" },
      "grpc-port": { type: "string" },
      db: { type: "string" },
    },
  });
  const ports = portsOf(values);
  const choice = modelChoiceOf(values);
  const app = appOf(values.app);
  const database = values.db ?? defaultDatabases[app];
  const { options, site, start } = await loadDemo(app, choice, dataFileOf(app, database));
  const sidecall = createSidecall({ ...options, database });
  const handler: RequestListener = (request, response) => {
    // The demo lets anyone in, so a site that points its own name at 127.0.0.1 must not reach it.
    if (/^(localhost|127\.0\.0\.1)(:\d+)?$/.test(request.headers.host ?? "")) {
      sidecall.node(request, response, () => site(request, response));
    } else response.writeHead(403).end("The demo answers only as localhost or 127.0.0.1.\n");
  };
  const onListening = ({ url, grpcUrl }: Urls): void => {
    start?.(sidecall);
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
