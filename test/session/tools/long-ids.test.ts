import { defineTool, defineWidgetSchema } from "sidecall";
import { implement } from "sidecall/server";
import { expect, test } from "vitest";
import { z } from "zod";
import { backendTool, startApp } from "../app.js";
import { call, finish, manualModel, recordingModel, resultsIn } from "../models.js";

const id = "1234567890123456789";

test("the card, the rule, the tool and the next prompt all have the digits that the model wrote", async () => {
  const seen = [];
  const approval = (input) => seen.push(input) > 0;
  const remove = implement(backendTool("remove", { input: { type: "object" }, approval }), (input) => {
    seen.push(input);
    return { removed: BigInt(input.id) };
  });
  const model = manualModel();
  const app = await startApp({ model, tools: [remove] });
  const asked = app.ask("Remove it");
  (await model.next()).end(call("remove", `{"id":${id}}`), finish("tool-calls"));
  const { sessionId, turn } = await asked;
  const [{ callId, inputJson }] = turn.pendingCalls;
  expect(inputJson).toBe(`{"id":"${id}"}`);
  await app.rpc.decideApproval({ sessionId, callId, approved: true });
  const request = await model.next();
  expect(seen).toEqual([{ id }, { id }]);
  expect(JSON.stringify(request.prompt)).toContain(`"input":{"id":"${id}"}`);
  expect(resultsIn(request)).toEqual([`{"removed":"${id}"}`]);
});

test("a client's result keeps its digits through an output schema, or is refused", async () => {
  const output = z.object({ id: z.number() });
  const model = recordingModel([{ call: "find" }, "Done."]);
  const app = await startApp({
    model,
    tools: [defineTool({ name: "find", description: "", effect: "read-only", output })],
  });
  const { sessionId, turn } = await app.ask("Find it");
  const submit = (value) =>
    app.rpc.submitToolResult({
      sessionId,
      callId: turn.pendingCalls[0].callId,
      outcome: { case: "json", value },
      wait: true,
    });
  await expect(submit(`{"id":${id},"secret":1}`)).rejects.toThrow(`${id} has too many digits`);
  await submit(`{"id":${id}}`);
  expect(resultsIn(model.requests[1])).toEqual([`{"id":${id}}`]);
});

test("a widget's action keeps its digits on its way to the model, through a guard that rewrites it", async () => {
  const row = defineWidgetSchema({
    name: "Row",
    description: "",
    props: z.object({}),
    actions: { pick: { type: "object" } },
  });
  const model = recordingModel(({ action, step }) =>
    action ? JSON.stringify(action.payload) : step === 0 ? { widget: row, props: {} } : "Pick.",
  );
  const guards = [({ json }) => json && { json: { ...json, checked: true } }];
  const app = await startApp({ model, widgets: [row] }, { guards });
  const { sessionId } = await app.ask("Show it");
  const widget = (await app.session(sessionId)).items.find(({ content }) => content.case === "widget");
  const action = { sessionId, widgetId: widget.id, name: "pick", payloadJson: `{"id":${id}}`, wait: true };
  expect((await app.rpc.sendAction(action)).turn.text).toBe(`{"id":"${id}","checked":true}`);
});
