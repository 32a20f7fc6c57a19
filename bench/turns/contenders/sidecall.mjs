import { setImmediate as nextMacrotask } from "node:timers/promises";
import { defineTool, defineWidgetSchema } from "sidecall";
import { createChatOverlay } from "sidecall/react";
import { createSidecall, implement } from "sidecall/server";
import { z } from "zod";

const table = defineWidgetSchema({
  name: "Table",
  description: "A table.",
  props: z.object({ rows: z.array(z.object({ id: z.number(), name: z.string(), inStock: z.boolean() })) }),
  backendOnly: true,
});

export function create({ tools, model, rowCount, database }) {
  const pageTools = tools.map((tool) => defineTool({ ...tool, approval: false }));
  const fill = implement(
    defineTool({ name: "fill", description: "Show the table.", mode: "backend", effect: "read-only" }),
    async (_, { widgets }) => {
      const widget = widgets.start(table, { rows: [] });
      for (let id = 0; id < rowCount; id++) {
        widget.append("rows", [{ id, name: `Row ${id}`, inStock: id % 3 > 0 }]);
        await nextMacrotask();
      }
    },
  );
  const sidecall = createSidecall({
    agents: {
      // With the default context, the longest session would be trimmed, and the peer's is not.
      bench: { model, contextTokens: 200_000, tools: rowCount ? [fill] : pageTools, widgets: [table] },
    },
    authenticate: () => ({ userId: "user" }),
    // One user asks far faster than a person types.
    limits: { user: { messagesPerMinute: 1e6, commandsPerMinute: 1e6, tokensPerDay: 1e12 } },
    database,
  });

  function open(basePrefix, onCall) {
    const overlay = createChatOverlay({ basePrefix, widgets: [table] });
    for (const tool of pageTools) overlay.tools.register(tool, onCall);
    return {
      /** Connects, as a page does for as long as it shows the chat. */
      show: () => overlay.connect(),
      async ask(question) {
        await overlay.send(question);
        const { items } = await overlay.whenIdle();
        return { text: items.at(-1).text, rows: items.at(-2).props?.rows };
      },
    };
  }

  return { listener: sidecall.node, open };
}
