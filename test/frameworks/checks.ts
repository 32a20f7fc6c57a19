import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { RunState } from "sidecall/protocol";
import { expect } from "vitest";
import { clientOf, refusal } from "../session/app.js";

/**
 * Answers the recipes' page tool in each encoding, while following the session. The stream never ends, so the
 * answer can arrive only if nothing buffers it.
 */
export async function expectStreamedTurn(url: string) {
  for (const binary of [true, false]) {
    const rpc = clientOf(`${url}/assistant`, "", binary);
    const { sessionId, turn } = await rpc.sendMessage({ text: "I need boots", wait: true });
    expect(turn.pendingCalls).toMatchObject([{ name: "cart.add", inputJson: '{"sku":"boots"}' }]);

    const leave = new AbortController();
    const frames = rpc.subscribe({ sessionId }, { signal: leave.signal })[Symbol.asyncIterator]();
    await frames.next();
    // Past the default limit of express.json().
    const outcome = { case: "text", value: "é".repeat(100_000) };
    const done = await rpc.submitToolResult({ sessionId, callId: turn.pendingCalls[0].callId, outcome, wait: true });
    expect(done.turn).toMatchObject({ state: RunState.COMPLETED, text: "They are in your cart." });
    for (let seen = ""; !seen.includes('cart."'); ) {
      const frame = await frames.next();
      expect(frame.done).toBeFalsy();
      seen = JSON.stringify(frame.value, (_, value) => (typeof value === "bigint" ? 0 : value));
    }
    leave.abort();
    // This response is large enough to be compressed.
    const { session } = await rpc.getSession({ sessionId });
    expect(session.items[1].content.value.result.value).toEqual(outcome);
  }
}

export async function expectEmbed(url: string, file: string) {
  for (const name of ["embed.js", "embed-chat.js"]) {
    await expectFile(`${url}/assistant/${name}?retry=1`, join(dirname(file), name));
  }
}

async function expectFile(url: string, file: string) {
  const response = await fetch(url);
  expect([response.status, response.headers.get("content-type")]).toEqual([200, "text/javascript; charset=utf-8"]);
  expect(Buffer.from(await response.arrayBuffer()).equals(readFileSync(file))).toBe(true);
  const again = await fetch(response.url, { headers: { "if-none-match": response.headers.get("etag") } });
  expect(again.status).toBe(304);
}

/** Changes the recipes' shared server, so that a request with Sidecall-Visitor is a visitor's, one to an address. */
export function admitVisitors(app: string) {
  const path = join(app, "assistant.js");
  const visitors = `limits: { address: { visitorsPerHour: 1 } },
    authenticate: ({ headers }) => headers.has("Sidecall-Visitor")
      ? { userId: "visitor:" + headers.get("Sidecall-Visitor"), keyId: headers.get("Authorization") }
      : { userId: "me" },`;
  writeFileSync(path, readFileSync(path, "utf8").replace(/authenticate: .*/, visitors));
}

/** The test connects from loopback, so it is believed as a proxy is, but only if the recipe passes its address on. */
export async function expectLimitByAddress(url: string) {
  const authorization = randomUUID();
  const arrive = (address: string) => {
    const headers = { authorization, "sidecall-visitor": randomUUID(), "x-forwarded-for": address };
    return refusal(clientOf(`${url}/assistant`, headers).sendMessage({ text: "hi" }));
  };
  expect(await arrive("203.0.113.1")).toBe("not refused");
  // Two, in case the hour has just ended.
  expect(`${await arrive("203.0.113.1")} ${await arrive("203.0.113.1")}`).toContain("too many new visitors");
  expect(await arrive("203.0.113.2")).toBe("not refused");
}
