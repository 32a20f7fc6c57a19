import * as protocol from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { adminOf } from "../../storage/admin.js";
import { clientOf, refusal, startApp } from "../app.js";

const agent = { model: scriptedModel(["hello"]) };
const services = Object.values(protocol).filter(
  ({ kind, typeName }) => kind === "service" && typeName.startsWith("sidecall.admin."),
);

/** The admin methods that do not deny this token. */
async function reachOf(app, access) {
  const { token } = await app.sidecall.keys.create({ kind: "management", access });
  const reached = [];
  for (const service of services) {
    for (const { name, localName, methodKind } of service.methods) {
      const result = clientOf(app.url, `Bearer ${token}`, true, service)[localName]({});
      const answer = await refusal(methodKind === "unary" ? result : result[Symbol.asyncIterator]().next());
      if (!answer.startsWith("PermissionDenied")) reached.push({ name, method: service.method[localName] });
    }
  }
  return reached;
}

test("a limited token reaches no method that changes anything, but for an operator's", async () => {
  const app = await startApp(agent);
  const [read, reply, full] = await Promise.all(["read", "reply", undefined].map((access) => reachOf(app, access)));
  const changing = (reached) => reached.filter(({ method }) => method.idempotency !== 1).map(({ name }) => name);
  expect(changing(read)).toEqual([]);
  expect(read.map(({ name }) => name)).toEqual(expect.arrayContaining(["ListHandoffs", "WatchSession", "ListEvents"]));
  expect(changing(reply)).toEqual(["TakeOver", "RenewHold", "Reply", "HandBack"]);
  expect(reply).toEqual(expect.arrayContaining(read));
  expect(reply.map(({ name }) => name)).not.toContain("ListKeys");
  expect(full).toHaveLength(services.flatMap(({ methods }) => methods).length);
});

test("revoking a token ends its wait for the list of handoffs", async () => {
  const app = await startApp(agent);
  const waits = app.clock.hold(25_000);
  const { token } = await app.sidecall.keys.create({ kind: "management", access: "read" });
  const desk = clientOf(app.url, `Bearer ${token}`, true, protocol.HandoffService);
  const { version } = await desk.listHandoffs({});
  const next = desk.listHandoffs({ version });
  await expect.poll(waits.count).toBe(1);
  await app.sidecall.keys.revoke(token);
  expect((await next).version).toBe(version);
});

test("a key's access is kept and listed, and a mistaken one is refused", async () => {
  const keys = await adminOf(await startApp(agent), protocol.KeyService);
  const create = (kind, access) => keys.createKey({ key: { kind, access } });
  const { key } = await create(protocol.KeyKind.MANAGEMENT, "reply");
  expect((await keys.listKeys({})).keys.find(({ id }) => id === key.id).access).toBe("reply");
  expect(await refusal(create(protocol.KeyKind.MANAGEMENT, "READ"))).toMatch("access is read or reply");
  expect(await refusal(create(protocol.KeyKind.SECRET, "read"))).toMatch("Only a management token has an access");
});
