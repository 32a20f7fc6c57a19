import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

// Vitest strips types unchecked, so this goes through the compiler. An unmet @ts-expect-error is an error too.
const source = `
import { defineTool, defineWidgetSchema } from "sidecall";
import { defineToolCard, type OwnToolCardProps, defineWidget, useFrontendTool, useHumanTool, type WidgetProps } from "sidecall/react";
import { z } from "zod";

const input = z.object({ sku: z.string(), quantity: z.number().default(1) });
const output = z.object({ count: z.number() });
const add = defineTool({ name: "add", description: "", input, output });
const ask = defineTool({ name: "ask", description: "", mode: "human", input, output });
const find = defineTool({ name: "find", description: "", mode: "backend", input });

useFrontendTool(add, ({ sku, quantity }, { signal }) => ({ count: sku.length + quantity + Number(signal.aborted) }));
useFrontendTool(add, async () => ({ count: 1 }), { available: false, unavailableReason: "closed" });
useFrontendTool({ name: "inline", description: "", input }, ({ sku }) => sku.toUpperCase());
// @ts-expect-error the result is of the wrong type
useFrontendTool(add, () => ({ count: "one" }));
// @ts-expect-error there is no such field
useFrontendTool(add, ({ colour }) => ({ count: colour }));
// @ts-expect-error the handler wants another input
useFrontendTool(add, (_: { sku: number }) => ({ count: 1 }));
// @ts-expect-error a person answers this one
useFrontendTool(ask, () => ({ count: 1 }));
// @ts-expect-error the server runs this one
useFrontendTool(find, () => 1);

useHumanTool(ask, ({ input, result, respond }) => (respond({ count: input.quantity }), result?.count));
useHumanTool({ name: "inline", description: "", input }, ({ input }) => input.sku.toUpperCase());
// @ts-expect-error the answer is of the wrong type
useHumanTool(ask, ({ respond }) => (respond("yes"), null));
// @ts-expect-error the page runs this one
useHumanTool(add, () => null);

const refund = defineTool({
  name: "refund", description: "", mode: "backend", input, output,
  editable: ["quantity"], summary: ({ sku }) => sku.toUpperCase(), remember: ({ quantity }) => quantity < 3,
});
// @ts-expect-error there is no such member
defineTool({ name: "bad", description: "", input, editable: ["colour"] });
// @ts-expect-error there is no such member
defineTool({ name: "bad", description: "", input, summary: ({ colour }) => colour });
function RefundCard({ input, result, approve, card }: OwnToolCardProps<typeof refund>) {
  approve({ input: { quantity: input.quantity - 1 }, remember: "session" });
  // @ts-expect-error the edit is of the wrong type
  approve({ input: { quantity: "one" } });
  // @ts-expect-error there may be no result yet
  result.count;
  return result?.count ?? card;
}
defineToolCard(refund, RefundCard);
defineToolCard(add, ({ input }) => input.sku.toUpperCase());
// @ts-expect-error the card is for another tool
defineToolCard(defineTool({ name: "other", description: "", input: output }), RefundCard);

const row = defineWidgetSchema({ name: "Row", description: "", props: input, actions: { pick: output } });
const other = defineWidgetSchema({ name: "Other", description: "", props: output });
function Row({ status, props, sendAction }: WidgetProps<typeof row>) {
  sendAction("pick", { count: 1 });
  // @ts-expect-error there is no such action
  sendAction("drop", { count: 1 });
  // @ts-expect-error the payload is of the wrong type
  sendAction("pick", { count: "one" });
  // @ts-expect-error it may not have arrived yet
  props.sku.length;
  return status === "complete" ? props.sku.length : props.sku?.length;
}
defineWidget(row, Row);
defineWidget(other, ({ props }) => props.count?.toFixed());
// @ts-expect-error the component is for another widget
defineWidget(other, Row);
`;

test("types flow from a contract to hooks and widgets, and a mismatch does not compile", () => {
  mkdirSync(".cache", { recursive: true });
  const folder = mkdtempSync(".cache/types-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "app.ts"), source);
  writeFileSync(
    join(folder, "tsconfig.json"),
    JSON.stringify({ extends: resolve("tsconfig.json"), include: ["app.ts"] }),
  );
  const { stdout, status } = spawnSync("npx", ["tsc", "-p", folder], { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
