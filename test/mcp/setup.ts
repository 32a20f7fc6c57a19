import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createMcpClient } from "sidecall/mcp";
import { onTestFinished } from "vitest";
import { listen, startApp, temporaryDatabase } from "../session/app.js";
import { recordingModel, resultsIn } from "../session/models.js";
import { createDesk } from "./desk.mjs";

/** Serves an SDK server over streamable HTTP, with a session for each connection. */
export async function serveOverHttp(create) {
  const sessions = new Map();
  const { server, url } = await listen((request, response) =>
    host.intercept(request, response, async () => {
      const id = request.headers["mcp-session-id"];
      if (id && !sessions.has(id)) return response.writeHead(404).end();
      let transport = sessions.get(id);
      if (!transport) {
        transport = new StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (id) => sessions.set(id, transport),
          onsessionclosed: (id) => sessions.delete(id),
        });
        const made = create(request.headers.authorization);
        host.servers.push(made);
        await made.connect(transport);
      }
      await transport.handleRequest(request, response);
    }),
  );
  const host = {
    url,
    sessions,
    servers: [],
    intercept: (_request, _response, pass) => pass(),
    /** As if the process had died, and another had taken its place. */
    crash() {
      sessions.clear();
      server.closeAllConnections();
    },
  };
  return host;
}

/** The desk, and the options that reach it with the credential that `tokenOf` gives. */
export async function startDesk(kind, tokenOf?) {
  const ledger = `${temporaryDatabase(null)}.ledger`;
  writeFileSync(ledger, "");
  const done = () => readFileSync(ledger, "utf8").split("\n").filter(Boolean);
  if (kind === "stdio") {
    const env = tokenOf ? (context) => ({ LEDGER: ledger, TOKEN: tokenOf(context) }) : { LEDGER: ledger };
    return { done, options: { command: process.execPath, args: ["test/mcp/desk.mjs", "stdio"], env } };
  }
  const host = await serveOverHttp((token) => createDesk({ ledger, token, die: () => host.crash() }));
  const headers = tokenOf && ((context) => ({ authorization: tokenOf(context) }));
  return { done, host, options: { url: host.url, headers } };
}

export const unasked = (...names) => Object.fromEntries(names.map((name) => [name, { approval: false }]));

/** An agent with the tools of a server named "desk". Its model makes the calls that each message lists. */
export async function startAgent(options) {
  const logged = [];
  const logger = { error: (line) => logged.push(line) };
  const mcp = createMcpClient({ name: "desk", connectTimeoutMs: 20_000, logger, ...options });
  const model = recordingModel(({ step, text }) => (step === 0 && text.startsWith("[") ? JSON.parse(text) : "Done."));
  const app = await startApp({ model, tools: mcp.tools }, { logger });
  // This runs before the app closes, which would wait for calls in progress.
  onTestFinished(() => mcp.close());
  const call = (name, input = {}, { as = "ann", ...fields } = {}) =>
    app.as(as).sendMessage({ text: JSON.stringify([{ call: `desk.${name}`, input }]), wait: true, ...fields });
  return {
    app,
    mcp,
    logged,
    call,
    offered: () => model.requests.at(-1).tools ?? [],
    read: () => resultsIn(model.requests.at(-1)),
    /** What the model reads of one call. */
    async resultOf(...args) {
      await call(...args);
      return resultsIn(model.requests.at(-1)).at(-1);
    },
  };
}
