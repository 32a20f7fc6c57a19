import { createChatOverlay as createOnConnect } from "sidecall/client";
import { createChatOverlay as createLight } from "sidecall/light";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { backendTool, cartRead, gate, startApp } from "../app.js";

const stateOf = (overlay) => overlay.getStore().getState();
const linesOf = ({ items }) => items.map((item) => item.text ?? `${item.name} ${item.status}`);
const echo = scriptedModel(({ text, files }) => `Heard ${[text, ...files].join(" ")}`);

async function ask(overlay, text, attachments?) {
  await overlay.send(text, { attachments });
  return overlay.whenIdle();
}

test.for([
  ["connect-web", createOnConnect],
  ["the light stub", createLight],
])("on %s, files, edits, feedback and threads all go through the log", async ([_, create]) => {
  const app = await startApp({ model: echo });
  const overlay = create({ basePrefix: app.url, headers: () => ({ authorization: "ann" }) });
  onTestFinished(overlay.dispose);
  const file = await overlay.upload(new File(["<script>1</script>"], "page.html", { type: "text/html" }));
  const { sessionId, items } = await ask(overlay, "one", [file]);
  expect(items[0].attachments).toEqual([{ id: file.id, name: "page.html", mediaType: "text/plain", size: 18 }]);
  const blob = await overlay.readAttachment(file);
  expect([blob.type, await blob.text()]).toEqual(["application/octet-stream", "<script>1</script>"]);

  await overlay.edit(items[0].id, "two");
  const edited = await overlay.whenIdle();
  expect([edited.title, ...linesOf(edited)]).toEqual(["two", "two", "Heard two page.html"]);
  await overlay.regenerate();
  const { id } = (await overlay.whenIdle()).items[1];
  expect(id).toBeGreaterThan(edited.items[1].id);
  await overlay.setFeedback(id, { rating: "down", comment: "Short" });
  expect((await overlay.whenIdle()).items[1].feedback).toEqual({ rating: "down", comment: "Short" });
  await overlay.setFeedback(id);
  expect((await overlay.whenIdle()).items[1].feedback).toBeUndefined();

  overlay.reset();
  await ask(overlay, "other");
  await overlay.renameThread(sessionId, "First");
  const { threads } = await overlay.listThreads();
  expect(threads.map(({ title, run }) => `${title} ${run}`).sort()).toEqual(["First completed", "other completed"]);
  await overlay.openThread(sessionId);
  expect(await overlay.whenIdle()).toMatchObject({ sessionId, title: "First", items: { length: 2 } });
  await overlay.deleteThread(sessionId);
  await overlay.deleteThread(sessionId);
  expect(await overlay.whenIdle()).toMatchObject({ sessionId: undefined, title: "", items: [] });
});

test("commands on either side of a switch, and a slow tool, each reach their own thread", async () => {
  const model = scriptedModel(({ text, step }) =>
    text === "slow" && step === 0 ? { call: cartRead } : `Heard ${text}`,
  );
  const app = await startApp({ model, tools: [cartRead] });
  const { sessionId: other } = await app.ask("other");
  const overlay = app.overlay();
  const [started, finish] = [gate(), gate()];
  overlay.tools.register(cartRead, () => started.open() ?? finish.opened);
  await overlay.send("slow");
  await started.opened;
  await expect.poll(() => stateOf(overlay).sessionId).toBeDefined();
  const { sessionId: first } = stateOf(overlay);
  const before = overlay.send("before");
  const switched = overlay.openThread(other);
  await Promise.all([before, switched, overlay.send("after")]);
  finish.open("boots");
  await app.untilLines(first, ["user: slow", "cart.read succeeded", "user: before", "assistant: Heard before"]);
  const state = await overlay.whenIdle();
  expect([linesOf(state), state.outbox]).toEqual([["other", "Heard other", "after", "Heard after"], []]);
});

test("a conversation has one key from the start, and an upload is not tried again after a reset", async () => {
  const app = await startApp({ model: echo });
  const overlay = app.overlay();
  const { conversationKey } = stateOf(overlay);
  expect(await ask(overlay, "one")).toMatchObject({ conversationKey });
  let uploads = 0;
  app.intercept = (request, response, pass) => {
    if (!request.url.endsWith("/UploadAttachment") || ++uploads > 1) return pass();
    overlay.reset();
    response.writeHead(503).end();
  };
  await expect(overlay.upload(new File(["mine"], "notes.txt"))).rejects.toThrow("aborted");
  expect(uploads).toBe(1);
});

test("a queued message can be taken back", async () => {
  const finish = gate();
  const model = scriptedModel([{ call: "wait" }, "done"]);
  const wait = implement(backendTool("wait", { approval: false }), () => finish.opened);
  const overlay = (await startApp({ model, tools: [wait] })).overlay();
  await overlay.send("go");
  await expect.poll(() => stateOf(overlay).items.at(-1)?.status).toBe("executing");
  await overlay.send("never mind");
  await expect.poll(() => stateOf(overlay).items.at(-1)?.status).toBe("queued");
  await overlay.removeQueued(stateOf(overlay).items.at(-1).id);
  finish.open();
  expect(linesOf(await overlay.whenIdle())).toEqual(["go", "wait succeeded", "done"]);
});

test("a session that a post began has no run, and can be opened and answered", async () => {
  const app = await startApp({ model: echo });
  const { sessionId } = await app.sidecall.as({ userId: "ann" }).post({ text: "Shipped" });
  const overlay = app.overlay();
  expect((await overlay.listThreads()).threads).toMatchObject([{ sessionId, title: "Shipped", run: "idle" }]);
  await overlay.openThread(sessionId);
  expect(await overlay.whenIdle()).toMatchObject({ run: "idle", items: [{ text: "Shipped", posted: true }] });
  expect(linesOf(await ask(overlay, "thanks"))).toEqual(["Shipped", "thanks", "Heard thanks"]);
});

test("page context reaches the model, and what is over a limit is left out with a warning", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const overlay = (await startApp({ model: scriptedModel(({ context }) => JSON.stringify(context)) })).overlay();
  const seen = async () => JSON.parse((await ask(overlay, "look")).items.at(-1).text);
  const undoOld = overlay.setContext("product", "old");
  const undo = overlay.setContext("product", { sku: "b1" });
  undoOld();
  overlay.setContext("page", "stale");
  overlay.setContext("page", "é".repeat(9_000));
  overlay.setContext("", 1);
  expect(await seen()).toEqual({ product: { sku: "b1" } });
  undo();
  for (let index = 0; index <= 32; index++) overlay.setContext(`n${index}`, index);
  expect(Object.values(await seen())).toEqual([...Array(32).keys()]);
  expect(warn.mock.calls.flat()).toEqual([
    expect.stringMatching(/"page" is left out: .* over the limit of 16384/),
    expect.stringContaining("it has no name"),
    expect.stringContaining('"n32" is left out'),
  ]);
});

test("a file that is too large is refused by name, before it is sent", async () => {
  const app = await startApp({ model: echo });
  app.intercept = () => expect.unreachable();
  const file = new File(["%PDF-1.7\n".padEnd(10 * 2 ** 20 + 1)], "big.pdf");
  await expect(app.overlay().upload(file)).rejects.toThrow("big.pdf is 10485761 bytes, over the limit of 10485760");
});
