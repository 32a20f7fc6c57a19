import { defineTool } from "../../sdk/contract/tool.js";

const payload = { type: "object", properties: { text: { type: "string" } }, required: ["text"] } as const;
const tool = (name: string, more = {}) =>
  defineTool({ name, description: name, input: payload, output: payload, ...more });

/** The tools that every adapter has. docs/conformance.md says what each one's handler does. */
export const tools = {
  echo: tool("echo", { approval: false }),
  guarded: tool("guarded", { approval: true }),
  fail: tool("fail", { approval: false }),
  flood: tool("flood", { approval: false }),
  hang: tool("hang", { approval: false }),
  ask: tool("ask", { mode: "human" }),
};
