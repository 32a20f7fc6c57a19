// A subagent: it has its own instructions and tools, and could have its own model.
import { defineAgent, implement, type LanguageModel, ToolError } from "sidecall/server";
import { fitNotes } from "./generated/welt/v1/assistant_sidecall.js";

const notesBySku = new Map([
  ["ridge", "The Ridge Hiker is snug at the toe. Take half a size up, to leave room for thick socks."],
  ["mews", "The Mews Chelsea gives with wear. Take your usual size, even if it feels close at first."],
  ["marsh", "The Marsh Wellington comes in whole sizes. If you are between two, take the larger."],
  ["forge", "The Forge Work Boot is wide, and its cap does not give. Take your usual size."],
  ["dune", "The Dune Chukka runs large. Take half a size down."],
  ["drift", "The Drift Snow Boot loses room to its lining. Take a whole size up."],
]);

export function createFitter(model: LanguageModel) {
  return defineAgent({
    model,
    instructions: "You fit boots for Welt. Read the notes on the boot in question, and advise in two sentences.",
    tools: [
      implement(fitNotes, ({ sku }) => {
        const notes = notesBySku.get(sku);
        if (!notes) throw new ToolError(`There are notes only on ${[...notesBySku.keys()].join(", ")}.`);
        return { notes };
      }),
    ],
  });
}
