import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { KeyKind, KeyService } from "sidecall/protocol";
import { authenticateJwt, authenticateKeys, createSidecall } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { rowsIn } from "../../database.js";
import { clientOf, listen, refusal, startApp } from "../app.js";
import { origin, startKeyed, visitor } from "../keyed.js";

const agent = { model: scriptedModel(["hello"]) };
const hi = { text: "hi", wait: true };
const secret = "s".repeat(32);
const signed = (claims, key = Buffer.from(secret), alg = "HS256") =>
  new SignJWT({ aud: "shop", exp: Date.now() / 1000 + 60, ...claims }).setProtectedHeader({ alg }).sign(key);

test("neither a token nor a visitor's secret is stored", async () => {
  const { app, token } = await startKeyed();
  await app.as(visitor(token, "q")).sendMessage(hi);
  const rows = await Promise.all(["keys", "listings", "counters", "entries"].map((name) => rowsIn(app.database, name)));
  const stored = rows.flat().flatMap(Object.values).join();
  expect(stored).toContain("visitor:");
  expect(stored).not.toContain(token.slice(-32));
  expect(stored).not.toContain("qqqq");
});

test("each kind of key does only its own job", async () => {
  const { app, token, create } = await startKeyed({ agents: { test: agent, staff: agent } });
  const [backend, management] = [(await create("secret")).token, (await create("management")).token];
  const send = (headers, more) => refusal(app.as(headers).sendMessage({ ...hi, ...more }));
  const list = (key) => refusal(clientOf(app.url, `Bearer ${key}`, true, KeyService).listKeys({}));
  const asAnn = { authorization: `Bearer ${backend}`, "sidecall-user": "ann" };

  expect(await send(visitor(token))).toBe("not refused");
  expect(await send(visitor(token), { agent: "staff" })).toMatch(/^InvalidArgument: agent "staff" does not exist/);
  expect(await send({ ...visitor(token), origin: "https://shop.example.evil.example" })).toMatch(/^PermissionDenied/);
  expect(await send({ "sidecall-key": token, "sidecall-visitor": "a".repeat(22) })).toMatch(/^PermissionDenied/);
  expect(await send({ ...visitor(token), "sidecall-visitor": "1" })).toMatch(/^Unauthenticated: Sidecall-Visitor/);
  expect(await send(visitor(`${token.slice(0, -1)}!`))).toBe("Unauthenticated: the key is not known");
  expect(await send(visitor(management))).toMatch(/^PermissionDenied: a management token/);
  expect(await send(asAnn, { agent: "staff" })).toBe("not refused");
  expect(await send({ ...asAnn, origin })).toMatch(/^PermissionDenied: a secret key/);
  expect(await send({ authorization: asAnn.authorization })).toMatch(/Sidecall-User/);
  for (const key of [token, backend]) expect(await list(key)).toMatch(/^PermissionDenied/);
  expect(await list("ann")).toMatch(/^Unauthenticated/);
  expect(await list(management)).toBe("not refused");
});

test("a visitor keeps their conversation when the site's key is replaced", async () => {
  const { app, token, create } = await startKeyed();
  const { sessionId } = await app.as(visitor(token)).sendMessage(hi);
  const next = app.as(visitor((await create("publishable")).token));
  expect((await next.getSession({ sessionId })).session.items).toHaveLength(2);
});

test("revoking a key on one server ends its streams on another, and no other key's", async () => {
  const { app, token, key, create } = await startKeyed();
  const other = await startApp(agent, { database: app.database });
  const [doomed, spared] = [token, (await create("publishable")).token].map((each) => app.as(visitor(each)));
  const { sessionId } = await doomed.sendMessage(hi);
  const streams = [doomed, spared].map((client) => client.subscribe({ sessionId })[Symbol.asyncIterator]());
  await Promise.all(streams.map((stream) => stream.next()));
  await other.sidecall.keys.revoke(key.id);
  while (!(await streams[0].next()).done);
  expect(await refusal(doomed.getSession({ sessionId }))).toBe("Unauthenticated: the key has been revoked");
  const { cursor } = await spared.sendMessage({ sessionId, ...hi });
  while ((await streams[1].next()).value.cursor < cursor);
});

test("a tenant's management token reaches only that tenant's keys", async () => {
  const { app, key: others, create } = await startKeyed();
  const admin = clientOf(app.url, `Bearer ${(await create("management", { tenantId: "t" })).token}`, true, KeyService);
  const { key, token } = await admin.createKey({
    key: { kind: KeyKind.PUBLISHABLE, agents: ["test"], origins: [origin] },
  });
  expect(key.tenantId).toBe("t");
  expect((await app.as(visitor(token)).sendMessage(hi)).turn.text).toBe("hello");
  const first = await admin.listKeys({ pageSize: 1 });
  const second = await admin.listKeys({ pageSize: 1, pageToken: first.nextPageToken });
  expect([...first.keys, ...second.keys].map(({ tenantId }) => tenantId)).toEqual(["t", "t"]);
  expect(second.nextPageToken).toBe("");
  expect(await refusal(admin.listKeys({ tenantId: "" }))).toMatch(/^PermissionDenied/);
  expect(await refusal(admin.createKey({ key: { kind: KeyKind.SECRET, tenantId: "u" } }))).toMatch(/^PermissionDenied/);
  expect(await refusal(admin.revokeKey({ keyId: others.id }))).toMatch(/^NotFound/);
  expect((await admin.revokeKey({ keyId: key.id })).key.revokeTime).toBeDefined();
});

test("a signed-in visitor is the token's user, but only in the key's tenant", async () => {
  const identify = authenticateJwt({ secret, audience: "shop" });
  const { app, token, create } = await startKeyed({ authenticate: authenticateKeys({ identify }) });
  const as = async (key, claims, letter) =>
    app.as({ ...visitor(key, letter), authorization: `Bearer ${await signed(claims)}` });
  const { sessionId } = await (await as(token, { sub: "ann" }, "a")).sendMessage(hi);
  const read = async (client) => refusal((await client).getSession({ sessionId }));
  expect(await read(as(token, { sub: "ann" }, "b"))).toBe("not refused");
  expect(await read(as(token, { sub: "bob" }, "a"))).toMatch(/^NotFound/);
  expect(await read(app.as(visitor(token, "a")))).toMatch(/^NotFound/);
  expect(await read(as(token, { sub: "visitor:1" }))).toMatch(/^PermissionDenied/);
  expect(await read(as((await create("publishable", { tenantId: "t" })).token, { sub: "ann" }))).toMatch(/tenant/);
});

test("a JWT with no kid is tried against each key, and client_id stands in only for a missing aud", async () => {
  const [old, current, forged] = await Promise.all([1, 2, 3].map(() => generateKeyPair("ES256")));
  const keySet = JSON.stringify({ keys: await Promise.all([old, current].map((pair) => exportJWK(pair.publicKey))) });
  const { url } = await listen((_, response) => response.end(keySet));
  const app = await startApp(agent, { authenticate: authenticateJwt({ jwksUrl: url, audience: ["shop", "app"] }) });
  const isLetIn = async (claims, { privateKey } = current) => {
    const token = await signed({ sub: "ann", ...claims }, privateKey, "ES256");
    return (await refusal(app.as(`Bearer ${token}`).getUser({}))).split(":")[0];
  };
  const cognito = { aud: undefined, token_use: "access", client_id: "app" };
  const good = [isLetIn({}, old), isLetIn({}), isLetIn({ aud: ["other", "app"] }), isLetIn(cognito)];
  expect(await Promise.all(good)).toEqual(good.map(() => "not refused"));
  const bad = [{ exp: 1 }, { aud: undefined }, { ...cognito, client_id: "other" }, { ...cognito, aud: "other" }];
  for (const claims of bad) expect(await isLetIn(claims)).toBe("Unauthenticated");
  expect(await isLetIn({}, forged)).toBe("Unauthenticated");
});

test("a JWT with no kid, from a key that the issuer has just added, has the set fetched again, but not often", async () => {
  const [first, second, third, forged] = await Promise.all([1, 2, 3, 4].map(() => generateKeyPair("ES256")));
  const keys = [];
  let fetches = 0;
  const { url } = await listen((_, response) => response.end(JSON.stringify({ keys, fetches: ++fetches })));
  const app = await startApp(agent, { authenticate: authenticateJwt({ jwksUrl: url, audience: "shop" }) });
  const ask = async ({ privateKey }) =>
    refusal(app.as(`Bearer ${await signed({ sub: "ann" }, privateKey, "ES256")}`).getUser({}));
  for (const pair of [first, second, third]) {
    keys.push(await exportJWK(pair.publicKey));
    await app.skip(31_000);
    expect(await ask(pair)).toBe("not refused");
    expect(await ask(forged)).toMatch(/^Unauthenticated/);
  }
  expect(fetches).toBe(3);
});

test("a JWT counts only if the issuer's published key signed it, for this audience, and it is in date", async () => {
  const [real, forged] = await Promise.all([generateKeyPair("ES256"), generateKeyPair("ES256")]);
  const keySet = JSON.stringify({ keys: [await exportJWK(real.publicKey)] });
  const { url } = await listen((request, response) => response.end(request.url === "/jwks" ? keySet : "down"));
  const appAt = (path) => startApp(agent, { authenticate: authenticateJwt({ jwksUrl: url + path, audience: "shop" }) });
  const app = await appAt("/jwks");
  const by = ({ privateKey }, claims) => signed({ sub: "ann", ...claims }, privateKey, "ES256");
  const send = async (token, to = app) => refusal(to.as(`Bearer ${await token}`).sendMessage(hi));
  expect(await send(by(real))).toBe("not refused");
  for (const token of [
    by(forged),
    by(real, { aud: "mail" }),
    by(real, { exp: 1 }),
    by(real, { exp: undefined }),
    by(real, { sub: undefined }),
    signed({ sub: "ann" }),
    new UnsecuredJWT({ sub: "ann", aud: "shop", exp: 9e9 }).encode(),
    "junk",
  ]) {
    expect(await send(token)).toMatch(/^Unauthenticated/);
  }
  expect(await send(by(real), await appAt("/broken"))).toMatch(/^Internal/);
});

async function preflight(app, from, headers = "content-type", path = "sidecall.v1.SessionService/SendMessage") {
  const asked = { origin: from, "access-control-request-method": "POST", "access-control-request-headers": headers };
  const response = await fetch(`${app.url}/${path}`, { method: "OPTIONS", headers: asked });
  return ["origin", "credentials"].map((name) => response.headers.get(`access-control-allow-${name}`));
}

test("CORS lets in only listed origins, and a key's origin only with a key and without cookies", async () => {
  const listed = "https://app.example";
  expect(await preflight(await startApp(agent), listed)).toEqual([null, null]);
  const { app } = await startKeyed({ cors: { origins: [listed], credentials: true } });
  expect(await preflight(app, listed)).toEqual([listed, "true"]);
  expect(await preflight(app, origin, "content-type,sidecall-key")).toEqual([origin, null]);
  expect(await preflight(app, origin)).toEqual([null, null]);
  expect(await preflight(app, listed, "authorization", "sidecall.admin.v1.KeyService/ListKeys")).toEqual([null, null]);
});

test.each([
  [{ cors: { origins: ["*"] } }, /wildcard/],
  [{ cors: { origins: ["https://*.example"] } }, /wildcard/],
  [{ cors: { origins: "*" } }, /wildcard/],
  [{ cors: true }, /wildcard/],
  [{ cors: { origins: ["https://App.example:443/"] } }, /"https:\/\/app.example"/],
  [{ limits: { tokensPerDay: 1 } }, /limits.tokensPerDay is not a limit/],
  [{ limits: { user: { tokensPerDay: "1" } } }, /limits.user.tokensPerDay must be a number/],
  [{ guards: () => {} }, /list of functions/],
])("%j fails at start-up", (options, message) => {
  const rest = { agents: { agent }, authenticate: () => null, database: ":memory:" };
  expect(() => createSidecall({ ...rest, ...options })).toThrow(message);
});

test("a signed-in visitor reaches only the agents that both the key and their token allow", async () => {
  const authenticate = authenticateKeys({ identify: () => ({ userId: "ann", agents: ["test", "staff"] }) });
  const { app, create } = await startKeyed({ authenticate, agents: { test: agent, vip: agent, staff: agent } });
  const { token } = await create("publishable", { agents: ["test", "vip"] });
  const ann = app.as({ ...visitor(token), authorization: "Bearer token" });
  const sent = await Promise.all(
    ["test", "vip", "staff"].map((name) => refusal(ann.sendMessage({ ...hi, agent: name }))),
  );
  expect(sent.map((each) => each === "not refused")).toEqual([true, false, false]);
});

test("the log names a key set that is out of reach, and why", async () => {
  const { url } = await listen((request) => request.socket.destroy());
  const app = await startApp(agent, { authenticate: authenticateJwt({ jwksUrl: `${url}/jwks`, audience: "shop" }) });
  const token = await signed({ sub: "ann" }, (await generateKeyPair("ES256")).privateKey, "ES256");
  expect(await refusal(app.as(`Bearer ${token}`).sendMessage(hi))).toMatch(/^Internal/);
  expect(JSON.parse(app.logged[0]).cause).toMatch(/^\[\w+\] Error: Cannot use the keys at http:.*\/jwks: fetch failed/);
});
