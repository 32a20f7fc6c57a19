import { RunState } from "sidecall/protocol";
import { describe, expect, test } from "vitest";
import { anthropic, providers, spec } from "../../providers/index.js";
import { cartAdd, cartRead, list, listen, startApp } from "../app.js";
import { startWithProvider } from "../remote-model.js";

const calls = [
  { name: "cart_add", input: { sku: "a" } },
  { name: "cart_read", input: {} },
];

describe.each(providers)(`$name, spec ${spec}`, (provider) => {
  test("completes a page-tool round trip, with its reasoning and signatures returned", async () => {
    const replies = [{ reasoning: "They want boots.", text: "Adding.", calls }, { text: "Added." }, { text: "Bye." }];
    const { remote, app, refusals } = await startWithProvider(provider, replies);
    const overlay = app.overlay({ widgets: [list] });
    overlay.tools.register(cartAdd, ({ quantity }) => ({ count: quantity }));
    overlay.tools.register(cartRead, () => ["a"]);
    await overlay.send("add boots");
    await overlay.whenIdle();
    await overlay.send("thanks");
    const { items } = await overlay.whenIdle();
    expect(items.map((item) => item.text ?? `${item.name} ${item.status}`)).toEqual([
      "add boots",
      ...(provider.streamsReasoning ? ["They want boots."] : []),
      "Adding.",
      "cart.add succeeded",
      "cart.read succeeded",
      "Added.",
      "thanks",
      "Bye.",
    ]);
    expect(refusals()).toEqual([]);
    expect(remote.requests[1]).toMatchObject({
      system: "Sell boots.",
      tools: ["cart_add", "cart_read", "show_List"],
      results: [
        { name: "cart_add", output: expect.stringContaining('{"count":1}') },
        { name: "cart_read", output: expect.stringContaining('["a"]') },
      ],
    });
  });

  test("accepts the history after superseded calls, a widget and a reply of nothing", async () => {
    const widget = { calls: [{ name: "show_List", input: { title: "A" } }] };
    const { app, refusals } = await startWithProvider(provider, [
      { reasoning: "Hm.", calls },
      widget,
      { reasoning: "Hm." },
      { text: "Fine." },
    ]);
    const { sessionId } = await app.ask("one");
    await app.ask("two", { sessionId });
    expect((await app.ask("three", { sessionId })).turn.text).toBe("Fine.");
    expect(refusals()).toEqual([]);
  });

  test("says what to do about a wrong key, and about a wrong path", async () => {
    const { remote } = await startWithProvider(provider, []);
    const errorWith = async (model) => (await (await startApp({ model })).ask("hi")).turn.errorMessage;
    expect(await errorWith(provider.createModel(remote.url, "wrong"))).toMatch(/Check the key/);
    expect(await errorWith(provider.createModel(`${remote.url}/nope`, "test-key"))).toMatch(
      /Check the model's URL and name/,
    );
  });
});

test("a model that nothing listens for is named as unreachable", async () => {
  const { server, url } = await listen(() => {});
  server.close();
  const app = await startApp({ model: anthropic.createModel(url, "key") });
  expect((await app.ask("hi")).turn).toMatchObject({
    state: RunState.FAILED,
    errorMessage: expect.stringMatching(/Check its URL/),
  });
});

test("reasoning that the provider no longer accepts is left out once and for all", async () => {
  const { app, refusals } = await startWithProvider(anthropic, [
    { reasoning: "Hm.", text: "1" },
    { text: "2" },
    { text: "3" },
  ]);
  const { sessionId } = await app.ask("one");
  // A change of tools voids the signatures of all earlier thinking.
  expect((await app.ask("two", { sessionId, manifest: {} })).turn.text).toBe("2");
  expect((await app.ask("three", { sessionId })).turn.text).toBe("3");
  expect(refusals()).toHaveLength(1);
});
