import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { AgentContext } from "../../agents/agent.js";
import { resolve } from "../../agents/toolbox.js";
import type { McpHttpServer, McpStdioServer } from "./options.js";

export interface Link {
  transport: Transport;
  /** Resolves once the server has a way to send requests of its own. */
  listening?(): Promise<unknown>;
  /** Rejects if its credentials are no longer the user's. */
  check?(): Promise<void>;
  /** Lets the server forget the session. */
  leave?(): Promise<unknown>;
}

/** The same as the SDK's limit on a message over stdio. */
const responseBytes = 10 * 1024 * 1024;
/** How long to wait for a request that a server need not answer promptly. */
const patienceMs = 1_000;

export async function linkTo(server: McpHttpServer | McpStdioServer, contextOf: () => AgentContext): Promise<Link> {
  if (server.url !== undefined) return httpLink(server, contextOf);
  const { command, args = [], cwd } = server;
  const variables = async () => ({ ...(await resolve(server.env ?? {}, contextOf())) });
  const env = await variables();
  return {
    transport: new StdioClientTransport({ command, args: [...args], cwd, env }),
    async check() {
      if (!isDeepStrictEqual(await variables(), env)) throw new Error("its variables have changed");
    },
  };
}

function httpLink(server: McpHttpServer, contextOf: () => AgentContext): Link {
  let stream: Promise<unknown> | undefined;

  async function send(url: string | URL, init?: RequestInit): Promise<Response> {
    const headers = new Headers(init?.headers);
    for (const [name, value] of new Headers(await resolve(server.headers ?? {}, contextOf()))) headers.set(name, value);
    const response = await fetch(url, { ...init, headers });
    let bytes = 0;
    const limit = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes > responseBytes) void transport.close();
        else controller.enqueue(chunk);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(limit), response) : response;
  }

  const transport = new StreamableHTTPClientTransport(new URL(server.url), {
    fetch(url, init) {
      const response = send(url, init);
      if (init?.method === "GET") stream = response;
      return response;
    },
  });
  return {
    transport,
    // The SDK does not wait for its GET stream, and a server drops a question that it has nowhere to send.
    listening: () => briefly(delay(0).then(() => stream)),
    leave: () => briefly(transport.terminateSession()),
  };
}

function briefly(work: Promise<unknown>): Promise<unknown> {
  return Promise.race([work.catch(() => {}), delay(patienceMs, undefined, { ref: false })]);
}
