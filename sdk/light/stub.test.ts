import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { Code } from "@connectrpc/connect";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { envelopeOf as envelopeOfBytes, readEnvelopes } from "./envelopes.js";
import { createChatOverlay } from "./index.js";
import { createLightStub } from "./stub.js";

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const stubFor = async (listener: RequestListener) => createLightStub(await serve(listener));
const envelopeOf = (text: string) => envelopeOfBytes(Buffer.from(text));
const streamType = { "content-type": "application/connect+json" };
const endOfStream = (json: object) => envelopeOf(JSON.stringify(json)).fill(2, 0, 1);

async function all(messages: AsyncIterable<unknown>) {
  const list = [];
  for await (const message of messages) list.push(message);
  return list;
}

test("envelopes are read wherever the chunks are cut", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string({ unit: "binary" })), fc.integer({ min: 1, max: 40 }), async (texts, size) => {
      const bytes = new Uint8Array(Buffer.concat(texts.map((text) => envelopeOf(text))));
      const chunks = Array.from({ length: bytes.length }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
      expect(await all(readEnvelopes(ReadableStream.from(chunks)))).toEqual(
        texts.map((text) => [0, new TextEncoder().encode(text)]),
      );
    }),
    { seed: 1 },
  );
});

test("an envelope's length may take each of its four bytes", async () => {
  const bytes = envelopeOfBytes(new Uint8Array(0x01_02_03_04));
  expect([...bytes.subarray(0, 5)]).toEqual([0, 1, 2, 3, 4]);
  const chunks = [bytes.subarray(0, 3), bytes.subarray(3, 70_000), bytes.subarray(70_000)];
  const read = await all(readEnvelopes(ReadableStream.from(chunks)));
  expect(read.map(([, message]) => message.length)).toEqual([0x01_02_03_04]);
});

test.for([
  [404, '{"code":"not_found","message":"gone"}', Code.NotFound, "gone"],
  [401, '{"code":"unauthenticated","message":"who?"}', Code.Unauthenticated, "who?"],
  [404, "<h1>nginx</h1>", Code.Unimplemented, "HTTP 404"],
  [502, "null", Code.Unavailable, "HTTP 502"],
  [200, "<h1>Sign in</h1>", Code.Unknown, "HTTP 200"],
])("HTTP %s with %s is an error with a code", async ([status, body, code, message]) => {
  const stub = await stubFor((_, response) => response.writeHead(status).end(body));
  await expect(stub.getSession({})).rejects.toMatchObject({ code, message });
  await expect(all(stub.subscribe({}))).rejects.toMatchObject({ code, message });
});

test("a stream ends cleanly only with its last envelope", async () => {
  const endings = [endOfStream({}), "", envelopeOf("{}").subarray(0, 6)];
  const stub = await stubFor((_, response) => response.writeHead(200, streamType).end(endings.shift()));
  expect(await all(stub.subscribe({}))).toEqual([]);
  await expect(all(stub.subscribe({}))).rejects.toMatchObject({ code: Code.Unknown });
  await expect(all(stub.subscribe({}))).rejects.toMatchObject({ code: Code.Unknown });
});

test("a call ends with its timeout or its signal", async () => {
  const stub = await stubFor(() => {});
  await expect(stub.poll({}, { timeoutMs: 1 })).rejects.toMatchObject({ code: Code.DeadlineExceeded });
  await expect(stub.poll({}, { signal: AbortSignal.timeout(1) })).rejects.toMatchObject({ code: Code.Canceled });
  await expect(stub.poll({}, { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: Code.Canceled });
});

test("a stream that is rate-limited says until when, waits that long, and then goes on", async () => {
  const times = [];
  const basePrefix = await serve(({ url }, response) => {
    if (url.endsWith("/GetUser"))
      return response.writeHead(200, { "content-type": "application/json" }).end('{"userTag":"a"}');
    response.writeHead(200, streamType);
    if (times.push(Date.now()) > 1) return response.write(envelopeOf('{"caughtUp":true}'));
    const error = { code: "resource_exhausted", message: "Slow down." };
    response.end(endOfStream({ error, metadata: { "retry-after": ["1"] } }));
  });
  const overlay = createChatOverlay({ basePrefix, sessionId: "s" });
  onTestFinished(overlay.dispose);
  const causes = [];
  overlay.getStore().subscribe(({ cause }) => cause && causes.push(cause));
  overlay.connect();
  await expect.poll(overlay.getStore().getState).toMatchObject({ connection: "live", error: undefined });
  expect(causes[0]).toEqual({ kind: "rate-limited", retryTime: expect.any(Number) });
  expect(times).toHaveLength(2);
  // A loaded machine only makes the wait longer.
  expect(times[1] - times[0]).toBeGreaterThan(900);
});
