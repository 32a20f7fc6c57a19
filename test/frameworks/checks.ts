import { readFileSync } from "node:fs";
import { RunState } from "sidecall/protocol";
import { expect } from "vitest";
import { clientOf } from "../session/app.js";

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
  const response = await fetch(`${url}/assistant/embed.js`);
  expect([response.status, response.headers.get("content-type")]).toEqual([200, "text/javascript; charset=utf-8"]);
  expect(Buffer.from(await response.arrayBuffer()).equals(readFileSync(file))).toBe(true);
  const again = await fetch(response.url, { headers: { "if-none-match": response.headers.get("etag") } });
  expect(again.status).toBe(304);
}
