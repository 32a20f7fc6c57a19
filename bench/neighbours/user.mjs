// The user who does the worst, in a process of their own. They speak JSON, which costs the server most.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { createSidecall } from "sidecall/server";
import { offer } from "../child.mjs";
import { envelope } from "../envelope.mjs";
import { agentsAt } from "./agents.mjs";
import { cases } from "./cases.mjs";

const { store, act } = cases[process.argv[2]];
const userId = "worst";
let stored;

function userAt(port, userId) {
  /** Gives the response, unread. */
  async function open(method, message, more = {}) {
    const isStream = method === "Subscribe";
    const bytes = Buffer.isBuffer(message) ? message : Buffer.from(JSON.stringify(message));
    const type = isStream ? "application/connect+json" : "application/json";
    const headers = { "content-type": type, authorization: `Bearer ${userId}`, ...more };
    const path = `/sidecall.v1.SessionService/${method}`;
    const sent = request({ host: "127.0.0.1", port, path, method: "POST", headers });
    // The server cuts off what is not read.
    sent.on("error", () => {}).end(isStream ? envelope(bytes) : bytes);
    const [response] = await once(sent, "response");
    return response.on("error", () => {});
  }

  async function expect(statuses, ...args) {
    const response = await open(...args);
    const body = await text(response);
    assert(statuses.includes(response.statusCode), `${args[0]} gave ${response.statusCode}: ${body.slice(0, 200)}`);
    return body;
  }

  const ask = async (...args) => JSON.parse(await expect([200], ...args));
  return { open, expect, ask, as: (other) => userAt(port, other) };
}

offer({
  async store(database) {
    if (!store) return;
    const limits = { user: { messagesPerMinute: Infinity, commandsPerMinute: Infinity, tokensPerDay: Infinity } };
    // A small window only makes this quick. An edit has the measured server fill its own.
    const app = { ...agentsAt("").app, contextTokens: 1 };
    const sidecall = createSidecall({ agents: { app }, authenticate: () => null, database, limits });
    stored = await store(sidecall.as({ userId }));
    await sidecall.close();
  },
  async act(port) {
    await act(userAt(port, userId), stored);
  },
});
