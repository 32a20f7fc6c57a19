import { setTimeout as delay } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Transport } from "@modelcontextprotocol/client";
import type { AgentContext } from "../../agents/agent.js";
import { resolve } from "../../agents/toolbox.js";
import { HttpTransport, withMessagesRead } from "./http.js";
import type { McpHttpServer, McpStdioServer } from "./options.js";
import { stdioTransport } from "./stdio.js";

export interface Link {
  transport: Transport;
  /** Resolves once a server from before 2026-07-28 has a way to send requests of its own. */
  listening?(): Promise<unknown>;
  /** Rejects if its credentials are no longer the user's. */
  check?(): Promise<void>;
  /** Lets the server forget the session. */
  leave?(): Promise<unknown>;
}

/** How long to wait for a request that a server need not answer promptly. */
const patienceMs = 1_000;

export async function linkTo(server: McpHttpServer | McpStdioServer, contextOf: () => AgentContext): Promise<Link> {
  if (server.url !== undefined) return httpLink(server, contextOf);
  const variables = async () => ({ ...(await resolve(server.env ?? {}, contextOf())) });
  const env = await variables();
  return {
    transport: stdioTransport(server, env),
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
    return withMessagesRead(await fetch(url, { ...init, headers }));
  }

  const transport = new HttpTransport(new URL(server.url), {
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
