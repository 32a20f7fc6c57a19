import { createClient } from "@connectrpc/connect";
import { SessionService } from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { linkFromStub } from "../../sdk/client/connect-link.js";
import { createOverlay } from "../../sdk/client/overlay.js";
import { createLaterEncoder, firstLaterItemId } from "../../server/conformance/later-version.js";
import { tools } from "../../server/conformance/tools.js";
import { tamperWith } from "../../server/conformance/wire.js";
import { list, startApp } from "../session/app.js";
import { webTransport } from "../web-transport.js";

const model = scriptedModel([
  [{ reasoning: "Let me see." }, { widget: list, props: { title: "Boots" } }, { call: "echo", input: { text: "one" } }],
  "All done.",
]);

async function startLaterServer() {
  const app = await startApp({ model, tools: [tools.echo], widgets: [list] });
  const encode = createLaterEncoder();
  const sent: Uint8Array[] = [];
  app.intercept = (request, response, pass) => {
    const method = SessionService.methods.find(({ name }) => request.url.endsWith(`/${name}`));
    tamperWith(response, method, ({ message, binary, frame }) => {
      sent.push(encode(method.output, message, binary));
      return { bytes: frame(sent.at(-1)) };
    });
    pass();
  };
  return { url: app.url, sent: () => Buffer.concat(sent).toString() };
}

describe.for([
  ["binary", true],
  ["JSON", false],
])("against a later server, in %s, today's client", ([, useBinaryFormat]) => {
  async function converse() {
    const { url, sent } = await startLaterServer();
    const stub = createClient(SessionService, webTransport({ baseUrl: url, useBinaryFormat }));
    const overlay = createOverlay(linkFromStub(stub), { headers: () => ({ authorization: "ann" }), widgets: [list] });
    onTestFinished(() => overlay.dispose());
    const echo = vi.fn((input) => input);
    overlay.tools.register(tools.echo, echo);
    await overlay.send("go");
    return { state: await overlay.whenIdle(), echo, sent: sent() };
  }

  test("holds a whole conversation through new fields and events", async () => {
    const { state, sent } = await converse();
    for (const addition of ["a new field", "a new event", "an item of a new kind"]) expect(sent).toContain(addition);
    expect(state).toMatchObject({ run: "completed", error: undefined });
    expect(state.items.filter(({ id }) => id < firstLaterItemId)).toMatchObject([
      { type: "message", text: "go" },
      { type: "reasoning", text: "Let me see." },
      { type: "widget", props: { title: "Boots" } },
      { type: "tool", status: "succeeded", result: { text: "one" }, effect: "mutating" },
      { type: "message", text: "All done." },
    ]);
  });

  test("hides an item of a new kind, shows new enum values as the safest old ones, and acts on none", async () => {
    const { state, echo } = await converse();
    expect(state.items.filter(({ id }) => id >= firstLaterItemId)).toMatchObject([
      { type: "tool", status: "preparing" },
      { type: "tool", status: "requested", mode: undefined },
      { type: "notice", kind: undefined, text: "A new notice." },
      { type: "widget", props: { title: "Kept" } },
    ]);
    expect(echo.mock.calls.map(([input]) => input)).toEqual([{ text: "one" }]);
  });
});
