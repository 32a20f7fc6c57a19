import { once } from "node:events";
import { createServer } from "node:http";
import { Code, createClient } from "@connectrpc/connect";
import { defineTool, defineWidgetSchema } from "sidecall";
import { createChatOverlay } from "sidecall/client";
import { SessionService } from "sidecall/protocol";
import { createSidecall } from "sidecall/server";
import { expect, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { describeItem } from "../../server/conformance/describe-item.js";
import { createTestClock } from "../clock.js";
import { temporaryDatabase } from "../database.js";
import { webTransport } from "../web-transport.js";

export { temporaryDatabase };

export const cartRead = defineTool({ name: "cart.read", description: "Read the cart.", effect: "read-only" });

export const cartAdd = defineTool({
  name: "cart.add",
  description: "Add to the cart.",
  input: z.object({ sku: z.string(), quantity: z.number().int().min(1).default(1) }),
  output: z.object({ count: z.number() }),
  approval: false,
});

export const question = defineTool({ name: "ask", description: "Ask the user.", mode: "human" });

export const backendTool = (name, more = {}) => defineTool({ name, description: name, mode: "backend", ...more });

export const list = defineWidgetSchema({
  name: "List",
  description: "A list.",
  props: z.object({ title: z.string(), rows: z.array(z.object({ sku: z.string() })).default([]) }),
  actions: { pick: z.object({ sku: z.string() }) },
});

/** A token is "user", "user@tenant" or "user#role". */
function authenticate(request) {
  const [, userId, tenantId, role] =
    /^(\w+)(?:@(\w+))?(?:#(\w+))?$/.exec(request.headers.get("authorization") ?? "") ?? [];
  return userId ? { userId, tenantId, claims: role && { role } } : null;
}

export async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** `token` is an Authorization header, or all of the headers by name. */
export function clientOf(baseUrl, token, useBinaryFormat = true, service = SessionService) {
  const withToken = (next) => (request) => {
    const headers = typeof token === "string" ? { authorization: token } : token;
    for (const [name, value] of Object.entries(headers)) request.header.set(name, value);
    return next(request);
  };
  return createClient(service, webTransport({ baseUrl, useBinaryFormat, interceptors: [withToken] }));
}

/** A real server on loopback, with a database of its own, and the generated client. */
export async function startApp(agent, { binary = true, database = temporaryDatabase(), ...more } = {}) {
  const logged = [];
  const options = {
    agents: { test: agent },
    authenticate,
    database,
    clock: createTestClock(),
    logger: { error: (line) => logged.push(line) },
    ...more,
  };
  const { server, url } = await listen((request, response) =>
    app.intercept(request, response, () => app.sidecall.node(request, response)),
  );
  onTestFinished(() => app.sidecall.close());
  const as = (token) => clientOf(url, token, binary);
  const app = {
    url,
    server,
    database,
    clock: options.clock,
    logged,
    as,
    rpc: as("ann"),
    sidecall: createSidecall(options),
    /** Replace it to put faults between the client and the server. */
    intercept: (_request, _response, pass) => pass(),
    ask: (text, fields = {}) => app.rpc.sendMessage({ text, wait: true, ...fields }),
    session: async (sessionId) => (await app.rpc.getSession({ sessionId })).session,
    lines: async (sessionId) => (await app.session(sessionId)).items.map(describeItem),
    untilLines: (sessionId, lines) => expect.poll(() => app.lines(sessionId)).toEqual(lines),
    async restart(changed = {}) {
      await app.sidecall.close();
      app.sidecall = createSidecall({ ...options, ...changed });
      await app.sidecall.sweep();
    },
    /** Moves the clock on, and lets the server settle what is then overdue. */
    async skip(ms) {
      skipTime(ms);
      await app.sidecall.sweep();
    },
    overlay(overlayOptions = {}) {
      const overlay = createChatOverlay({
        basePrefix: url,
        headers: () => ({ authorization: "ann" }),
        ...overlayOptions,
      });
      onTestFinished(() => overlay.dispose());
      return overlay;
    },
  };
  return app;
}

export function skipTime(ms) {
  const now = vi.isMockFunction(Date.now) ? Date.now.getMockImplementation() : Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
}

export { describeItem };

/** "Code: message" for a call that must be refused. */
export function refusal(call) {
  return call.then(
    () => "not refused",
    (error) => `${Code[error.code]}: ${error.rawMessage}`,
  );
}

export function gate() {
  let open = (_value) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
