import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { parseExport } from "../../server/replay/export.js";
import { backendTool, startApp } from "../session/app.js";

test("a failed request keeps the provider's words, unless they may quote a key, the app or a masked payload", async () => {
  const vault = implement(backendTool("vault", { effect: "sensitive" }), () => "SECRET");
  const model = scriptedModel(({ text }) => {
    if (text === "vault") return { call: vault };
    throw Object.assign(new Error(`Said with ${text}`), { statusCode: Number(text) || undefined, isRetryable: false });
  });
  const app = await startApp({ model, tools: [vault] });
  const failuresAfter = async (...texts) => {
    let sessionId = "";
    for (const text of texts) ({ sessionId } = await app.ask(text, { sessionId }));
    // The log is compacted by then.
    await app.skip(61_000);
    const { records } = parseExport(await app.sidecall.exportSession(sessionId));
    return records.flatMap(({ modelFailure }) => modelFailure ?? []);
  };

  expect(await failuresAfter("402", "401", "no status")).toMatchObject([
    { stepId: 1, modelId: "scripted", status: 402, providerMessage: "Said with 402" },
    { stepId: 2, status: 401, providerMessage: "", message: expect.stringContaining("refused the API key") },
    { stepId: 3, status: 0, providerMessage: "" },
  ]);
  expect(await failuresAfter("vault", "402")).toMatchObject([{ status: 402, providerMessage: "" }]);
});
