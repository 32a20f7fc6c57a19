// A page tool costs one round trip: its result goes up, and the next call comes down the stream that is already open.
import { expect, test } from "vitest";
import { pausedModel } from "../../browser/paused-model.js";
import { stopClock } from "../../clock.js";
import { cartAdd, cartRead, startApp } from "../app.js";

/**
 * Makes a turn of four calls, and gives the requests that were answered. Claims and reservations get no answer, so a
 * client that waited for one would never finish.
 */
async function answeredRequests(tool, input) {
  stopClock();
  let writing: ReturnType<typeof pausedModel>;
  const script = ({ step }) => (step < 4 ? { call: tool, input } : "Done");
  const model = {
    ...pausedModel(script),
    doStream(options) {
      writing = pausedModel(script);
      // The model writes a call that changes something for as long as its reservation takes to arrive.
      if (tool.effect === "read-only") writing.finish();
      return writing.doStream(options);
    },
  };
  const app = await startApp({ model, tools: [tool] });
  const overlay = app.overlay();
  let calls = 0;
  overlay.tools.register(tool, () => ({ count: ++calls }));
  const answered = [];
  app.intercept = (request, response, pass) => {
    const name = request.url.split("/").at(-1);
    if (name === "ClaimToolCall") return;
    if (name === "ReserveToolCall") Object.assign(response, { write: () => true, end: writing.finish });
    else if (!["GetUser", "Subscribe"].includes(name)) answered.push(name);
    pass();
  };
  await overlay.send("go");
  expect([(await overlay.whenIdle()).items.at(-1).text, calls]).toEqual(["Done", 4]);
  return answered;
}

test.for([
  ["is read-only", cartRead, {}],
  ["changes something", cartAdd, { sku: "boots" }],
])("four calls of a tool that %s wait for one request each", async ([, tool, input]) => {
  expect(await answeredRequests(tool, input)).toEqual(["SendMessage", ...Array(4).fill("SubmitToolResult")]);
});
