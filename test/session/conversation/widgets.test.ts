import { inspect } from "node:util";
import { implement } from "sidecall/server";
import { expect, test } from "vitest";
import { backendTool, gate, list, refusal, startApp } from "../app.js";
import { call, finish, manualModel, recordingModel, resultsIn, toolsIn } from "../models.js";

const widgetsIn = (overlay) =>
  overlay
    .getStore()
    .getState()
    .items.filter((item) => item.type === "widget");

async function showing(run, widgets = [list]) {
  const tools = [implement(backendTool("t", { approval: false }), (_, context) => run(context.widgets))];
  const app = await startApp({ model: recordingModel([{ call: "t" }, "done"]), tools, widgets });
  const overlay = app.overlay({ widgets });
  await overlay.send("go");
  return { app, overlay };
}

test("the model's props are readable as they stream, and validated at the end", async () => {
  const model = manualModel();
  const overlay = (await startApp({ model, widgets: [list] })).overlay({ widgets: [list] });
  await overlay.send("go");
  const request = await model.next();
  request.write(
    { type: "tool-input-start", id: "id", toolName: "show_List" },
    { type: "tool-input-delta", id: "id", delta: '{"title":"Bo' },
  );
  await expect.poll(() => widgetsIn(overlay)).toMatchObject([{ status: "streaming", props: { title: "Bo" } }]);
  request.end(call("show_List", '{"title":"Boots"}'), finish());
  await expect
    .poll(() => widgetsIn(overlay))
    .toMatchObject([{ status: "complete", props: { title: "Boots", rows: [] } }]);
  expect(resultsIn(await model.next())).toEqual(["The user can now see it."]);
});

test("invalid props fail the widget, and the model is told why", async () => {
  const model = recordingModel([{ widget: list, props: { title: 1 } }, "sorry"]);
  const app = await startApp({ model, widgets: [list] });
  const { sessionId } = await app.ask("go");
  expect(await app.lines(sessionId)).toEqual(["user: go", "List {} (failed)", "assistant: sorry"]);
  expect(resultsIn(model.requests[1])[0]).toMatch(/^Failed\. The input is invalid: title:/);
});

test("the model is offered neither a backend widget nor one that the page cannot show", async () => {
  const model = recordingModel(["hi"]);
  const app = await startApp({
    model,
    widgets: [list, { ...list, name: "Prices", backendOnly: true }, { ...list, name: "Map" }],
  });
  await app.ask("go", { manifest: { widgets: ["List", "Prices"] } });
  expect(toolsIn(model.requests[0])).toEqual(["show_List"]);
});

test("a backend widget fills as its tool works, also for a client that joins halfway", async () => {
  const more = gate();
  const { app, overlay } = await showing(async (widgets) => {
    const widget = widgets.start(list, { title: "Searching" });
    widget.append("rows", [{ sku: "a" }]);
    await more.opened;
    widget.append("rows", [{ sku: "b" }]);
    widget.merge({ title: "Found" });
  });
  const halfway = [{ status: "streaming", props: { title: "Searching", rows: [{ sku: "a" }] } }];
  await expect.poll(() => widgetsIn(overlay)).toMatchObject(halfway);
  const late = app.overlay({ sessionId: overlay.getStore().getState().sessionId });
  late.connect();
  await expect.poll(() => widgetsIn(late)).toMatchObject(halfway);
  more.open();
  for (const each of [overlay, late]) {
    await expect
      .poll(() => widgetsIn(each))
      .toMatchObject([{ status: "complete", props: { title: "Found", rows: [{ sku: "a" }, { sku: "b" }] } }]);
  }
});

test.each([
  ["shown whole", (widgets) => widgets.show(list, { title: "A" }), ["complete"]],
  ["invalid and not awaited", (widgets) => void widgets.show(list, {}), ["failed"]],
  ["removed", (widgets) => widgets.start(list).remove(), []],
  ["left invalid", (widgets) => void widgets.start(list), ["failed"]],
  ["left by a tool that throws", (widgets) => Promise.reject(widgets.start(list)), ["interrupted"]],
  ["not the agent's", (widgets) => widgets.show({ ...list, name: "Other" }, { title: "A" }), []],
])("a backend widget that is %s ends as it should, and the run goes on", async (_, run, statuses) => {
  const { overlay } = await showing(run);
  expect((await overlay.whenIdle()).run).toBe("completed");
  expect(widgetsIn(overlay).map(({ status }) => status)).toEqual(statuses);
});

test("a tool's context that is used after the tool has returned changes nothing, and the log says so", async () => {
  let late = async () => {};
  const run = (_, { widgets, addSource, ask }) => {
    const widget = widgets.start(list, { title: "A" });
    void widget.complete();
    widget.merge({ title: "B" });
    late = async () => {
      for (const sku of "ab") widget.append("rows", [{ sku }]);
      widget.remove();
      widgets.start(list).merge({ title: "C" });
      await widgets.show(list, { title: "D" });
      addSource({ title: "E" });
      expect(await ask("Sure?", { type: "object" })).toEqual({ status: "cancelled" });
    };
  };
  const tools = [implement(backendTool("t", { approval: false }), run)];
  const app = await startApp({ model: recordingModel([{ call: "t" }, "done"]), tools, widgets: [list] });
  const { sessionId } = await app.ask("go");
  await late();
  expect(await app.lines(sessionId)).toEqual([
    "user: go",
    "t succeeded",
    'List {"title":"A","rows":[]}',
    "assistant: done",
  ]);
  const uses = [
    "append on the widget List",
    "remove on the widget List",
    "widgets.start",
    "widgets.show",
    "addSource",
    "ask",
  ];
  expect(app.logged.map((line) => JSON.parse(line).error)).toEqual([
    "The tool t called merge on the widget List after the widget had ended, which did nothing",
    ...uses.map((use) => `The tool t called ${use} after the tool had returned, which did nothing`),
  ]);
});

test("an action is checked against the widget's schema, and then answered like a message", async () => {
  const script = ({ action, step }) =>
    action ? `You picked ${action.payload.sku}` : step ? "" : { widget: list, props: { title: "A" } };
  const app = await startApp({ model: recordingModel(script), widgets: [list] });
  const { sessionId } = await app.ask("go");
  const [message, widget] = (await app.session(sessionId)).items;
  const act = (fields) =>
    app.rpc.sendAction({
      sessionId,
      widgetId: widget.id,
      name: "pick",
      payloadJson: '{"sku":"a"}',
      wait: true,
      ...fields,
    });
  expect(await refusal(act({ widgetId: message.id }))).toMatch(/^InvalidArgument: widget_id/);
  expect(await refusal(act({ name: "constructor" }))).toMatch(/^InvalidArgument: name "constructor" is not an action/);
  expect(await refusal(act({ payloadJson: "{}" }))).toMatch(/^InvalidArgument: payload_json is invalid: sku/);
  expect((await act()).turn.text).toBe("You picked a");
});

test("members that the schema does not declare reach the page in no event", async () => {
  const row = { sku: "a", cost: "SECRET" };
  const run = async (_, { widgets }) => {
    await widgets.show(list, { title: "A", rows: [row] });
    const widget = widgets.start(list, { title: "B", note: "SECRET" });
    widget.append("rows", [row]);
    widget.append("other", ["SECRET"]);
    widget.merge({ rows: [row], title: { hidden: "SECRET" } });
    widget.merge({ title: "C" });
  };
  const tools = [implement(backendTool("t", { approval: false }), run)];
  const app = await startApp({ model: recordingModel([{ call: "t" }, "done"]), tools, widgets: [list] });
  const { sessionId } = await app.ask("go");
  const { events } = (await app.rpc.poll({ sessionId, cursor: 1 })).update;
  expect(events.filter(({ kind }) => kind.case === "patch")).toHaveLength(4);
  expect(inspect(events, { depth: null })).not.toContain("SECRET");
  expect(await app.lines(sessionId)).toContain('List {"title":"C","rows":[{"sku":"a"}]}');
});

test("a widget takes tens of thousands of appends", async () => {
  const { overlay } = await showing((widgets) => {
    const widget = widgets.start(list, { title: "A" });
    for (let count = 0; count < 40_000; count++) widget.append("rows", [{ sku: `${count}` }]);
  });
  await overlay.whenIdle();
  expect(widgetsIn(overlay)[0].props.rows.map(({ sku }) => sku)).toEqual(
    Array.from({ length: 40_000 }, (_, count) => `${count}`),
  );
});
