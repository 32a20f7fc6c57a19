import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { startApp } from "../app.js";
import { origin, startKeyed, visitor } from "../keyed.js";

const stranger = "https://stranger.example";
const path = "sidecall.v1.SessionService/SendMessage";

async function ask(app, method, headers, to = path) {
  const body = method === "POST" ? '{"text":"hi"}' : undefined;
  const response = await fetch(`${app.url}/${to}`, { method, body, headers });
  const [allowed, cookies, maxAge] = ["allow-origin", "allow-credentials", "max-age"].map((name) =>
    response.headers.get(`access-control-${name}`),
  );
  return { status: response.status, allowed, cookies, maxAge, text: await response.text() };
}
const preflight = (app, from, headers, to) =>
  ask(app, "OPTIONS", { origin: from, "access-control-request-headers": headers }, to);
const send = (app, headers) => ask(app, "POST", { "content-type": "application/json", ...headers });
const causesIn = (app) => app.logged.map((line) => JSON.parse(line).cause);

test("a page reads why its key is refused, and the log names the key and the origin, once", async () => {
  const { app, token, create } = await startKeyed();
  const revoked = await create("publishable");
  await app.sidecall.keys.revoke(revoked.key.id);
  const unknown = `pk_${"0".repeat(12)}_${"x".repeat(32)}`;
  for (const [key, from, reason, words] of [
    [token, stranger, "ORIGIN_NOT_ALLOWED", `may not be used from ${stranger}`],
    [revoked.token, origin, "KEY_REVOKED", "has been revoked"],
    [revoked.token, stranger, "KEY_REVOKED", "has been revoked"],
    [unknown, origin, "KEY_UNKNOWN", "is not known"],
    [unknown, stranger, "KEY_UNKNOWN", "is not known"],
  ]) {
    await send(app, { ...visitor(key), origin: from });
    const { allowed, text } = await send(app, { ...visitor(key), origin: from });
    expect([allowed, JSON.parse(text).details[0].debug]).toEqual([from, { reason: `ERROR_REASON_${reason}` }]);
    expect(causesIn(app)).toEqual([expect.stringMatching(`^Key ${key.slice(0, 15)}, from ${from}: .*${words}`)]);
    expect(app.logged.pop()).not.toContain(key.slice(-32));
  }
});

test("a stranger's preflight passes only with a key, allows no cookie and is not remembered", async () => {
  const { app } = await startKeyed({ cors: { origins: ["https://app.example"], credentials: true } });
  expect(await preflight(app, origin, "sidecall-key")).toMatchObject({ allowed: origin, maxAge: "7200" });
  for (const other of ["null", "%", "https://shop.exampl", "https://shop_example", "http://shop.example"]) {
    const answer = await preflight(app, other, "content-type, Sidecall-Key");
    expect(answer).toMatchObject({ allowed: other, cookies: null, maxAge: "0" });
  }
  for (const headers of ["content-type", "x-sidecall-key", "sidecall-key-2"]) {
    expect((await preflight(app, stranger, headers)).allowed, headers).toBe(null);
  }
  expect((await preflight(app, stranger, "sidecall-key", "sidecall.admin.v1.KeyService/ListKeys")).allowed).toBe(null);
});

test.each(["", "a password"])(
  "the key %j takes a stranger to no route, whoever `authenticate` lets in",
  async (key) => {
    const authenticate = vi.fn(() => ({ userId: "anyone" }));
    const app = await startApp({ model: scriptedModel(["hello"]) }, { authenticate });
    expect(await send(app, { origin: stranger, "sidecall-key": key })).toMatchObject({ status: 401, cookies: null });
    expect(authenticate).not.toHaveBeenCalled();
    expect(causesIn(app)).toEqual([expect.stringMatching(`^A malformed key, from ${stranger}: the key is not known`)]);
  },
);

test("the log names an origin that is missing from `cors`, and strangers cannot flood it", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(vi.useRealTimers);
  const { app } = await startKeyed();
  for (let index = 0; index < 30; index++) await preflight(app, `https://${index}${"a".repeat(4_000)}`, "content-type");
  expect(causesIn(app)).toHaveLength(20);
  expect(causesIn(app).at(-1)).toMatch(/^.{100,300}No more of these are logged until/);
  vi.setSystemTime(Date.now() + 600_000);
  await preflight(app, stranger, "content-type");
  expect(causesIn(app).at(-1)).toMatch(`The origin ${stranger} is not allowed. If the site is yours, add it to \`cors`);
});
