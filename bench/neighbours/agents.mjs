// The app that both users talk to. Every limit is at its default.
import { createOpenAI } from "@ai-sdk/openai";
import { defineTool, defineWidgetSchema } from "sidecall";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";

const holding = (v) => ({ type: "object", properties: { v } });

const board = defineWidgetSchema({
  name: "Board",
  description: "A board.",
  props: { type: "object", additionalProperties: true },
  actions: { pick: holding({ type: "array", uniqueItems: true }), name: holding({ pattern: "^(a+)+$" }) },
});

const fill = implement(
  defineTool({ name: "fill", description: "Fills a board.", mode: "backend", effect: "read-only" }),
  (_, { widgets }) => {
    const widget = widgets.start(board);
    for (let key = 0; key < 3_000; key++) widget.merge({ [`key${key}`]: key });
  },
);

const replies = { show: { widget: board, props: {} }, fill: { call: fill } };

export function agentsAt(providerUrl) {
  const model = (pace) => createOpenAI({ baseURL: `${providerUrl}/${pace}`, apiKey: "none" }).chat("mock");
  return {
    quick: { model: model("quick") },
    slow: { model: model("slow") },
    silent: { model: model("silent") },
    app: {
      model: scriptedModel(({ text, step }) => (step === 0 && replies[text]) || "ok"),
      tools: [fill],
      widgets: [board],
    },
  };
}
