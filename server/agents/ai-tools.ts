import type { JsonObject } from "../../sdk/contract/schema.js";
import { defineTool, type ToolSpec, type User } from "../../sdk/contract/tool.js";
import { type AgentTool, type BackendToolContext, ToolFault } from "./agent.js";
import { appliedLater, schemaFrom } from "./ai-schema.js";

/** A tool from the AI SDK's `tool()` or `dynamicTool()`. Left open so that each version of the SDK fits. */
export interface AiTool {
  readonly inputSchema?: object;
  readonly description?: unknown;
  readonly execute?: unknown;
}

/** What to say of a tool, beside or in place of what it says itself. */
export interface AiToolSpec extends Partial<Omit<ToolSpec<JsonObject>, "mode" | "input" | "output">> {
  /** For a tool with no `execute`: whether the page or a person gives its result. Defaults to "frontend". */
  mode?: "frontend" | "human";
  /** What the tool's functions get as their `context`. By default `execute` gets a backend tool's context. */
  context?: unknown;
}

/** The members that are read, as versions 6 and 7 of the AI SDK have them. */
interface Members {
  type?: string;
  /** These three are for a tool that a provider defines. Only version 7 says who runs it. */
  id?: string;
  args?: Record<string, unknown>;
  isProviderExecuted?: boolean;
  title?: string;
  description?: string | ((options: object) => string);
  inputSchema?: object;
  outputSchema?: object;
  needsApproval?: boolean | ((input: unknown, options: object) => boolean | PromiseLike<boolean>);
  execute?(input: unknown, options: object): unknown;
  toModelOutput?(options: { toolCallId: string; input: unknown; output: unknown }): ModelOutput | Promise<ModelOutput>;
}

type ModelOutput =
  | { type: "text" | "json" | "error-text" | "error-json"; value: unknown }
  | { type: "execution-denied"; reason?: string }
  | { type: "content"; value: { type: string; text?: string; mediaType?: string }[] };

const noInput = { type: "object", properties: {} };

/**
 * Makes AI SDK tools an agent's tools. Each asks for approval, unless its `needsApproval` or `overrides` says otherwise.
 *
 * @example
 * const tools = aiTools({ weather }, { weather: { effect: "read-only" } });
 */
export function aiTools<Name extends string>(
  tools: Record<Name, AiTool>,
  overrides: { [Key in NoInfer<Name>]?: AiToolSpec } = {},
): AgentTool[] {
  if (typeof tools !== "object" || tools === null || Array.isArray(tools) || tools instanceof Promise) {
    throw new Error("aiTools needs an object that has each tool under its name, as in aiTools({ weather }).");
  }
  const stray = Object.keys(overrides).find((name) => !Object.hasOwn(tools, name));
  if (stray)
    throw new Error(`aiTools has overrides for "${stray}", but its tools are: ${Object.keys(tools).join(", ")}.`);
  return Object.entries<AiTool>(tools).map(([name, tool]) => {
    const problem = problemOf(tool as Members);
    if (problem) throw new Error(`aiTools: ${JSON.stringify(name)} ${problem}.`);
    const make = (tool as Members).type === "provider" ? providerToolFrom : toolFrom;
    return make(name, tool as Members, (Object.hasOwn(overrides, name) && overrides[name as Name]) || {});
  });
}

function problemOf(tool: Members): string | undefined {
  if (typeof tool !== "object" || tool === null) return "is not a tool";
  if ("kind" in tool) return "is one of Sidecall's own tools, so put it straight in the agent's `tools`";
  if (tool.type === "provider-defined") return "is for AI SDK 5. Upgrade its provider package";
  if ("parameters" in tool && !tool.inputSchema)
    return "has `parameters`, as in AI SDK 4. Rename that to `inputSchema`";
  if (tool.toModelOutput && !tool.execute) return "has `toModelOutput`, which works only with `execute`";
  return undefined;
}

function providerToolFrom(name: string, tool: Members, spec: AiToolSpec): AgentTool {
  const { id = "", args = {}, title, isProviderExecuted = !tool.execute && !spec.mode } = tool;
  if (!isProviderExecuted) return { ...toolFrom(name, tool, spec), provider: { id, args, runsIt: false } };
  if (tool.needsApproval || spec.approval || spec.effect === "sensitive" || spec.mode) {
    throw new Error(
      `aiTools: "${name}" is run by its provider, so it cannot wait for an approval, a page or a person.`,
    );
  }
  const { context, ...rest } = spec;
  const contract = defineTool({
    name,
    title,
    description: "",
    effect: "read-only",
    ...rest,
    mode: "backend",
    approval: false,
  });
  const run = (): never => {
    throw new ToolFault("The tool did not run, because it has no `execute` and its provider does not run it.");
  };
  return { ...contract, run, provider: { id, args, runsIt: true } };
}

function toolFrom(name: string, tool: Members, { context, ...spec }: AiToolSpec): AgentTool {
  const { title, description = "", needsApproval, inputSchema = noInput, outputSchema } = tool;
  const optionsOf = (own: object, toolCallId = "") => {
    const given = context ?? own;
    return { toolCallId, messages: [], context: given, experimental_context: given };
  };

  async function parse(input: unknown): Promise<unknown> {
    const result = await (await schemaFrom(inputSchema))["~standard"]?.validate(input);
    if (result?.issues) throw new ToolFault(`The input is no longer valid: ${result.issues[0]?.message}`);
    return result ? result.value : input;
  }

  async function run(stored: unknown, own: BackendToolContext): Promise<unknown> {
    const input = await parse(stored);
    const options = { ...optionsOf(own, own.callId), abortSignal: own.signal };
    const output = await lastOf(await tool.execute?.(input, options), own.signal);
    return tool.toModelOutput ? resultOf(await tool.toModelOutput({ toolCallId: own.callId, input, output })) : output;
  }

  const approval =
    typeof needsApproval === "function"
      ? async (input: unknown, user: User) =>
          needsApproval(tool.execute ? await parse(input) : input, optionsOf({ user }))
      : needsApproval;
  const contract = defineTool({
    name,
    title,
    description: typeof description === "function" ? description(optionsOf({})) : description,
    // A sensitive tool always asks, and a question never does.
    ...(spec.effect !== "sensitive" && spec.mode !== "human" && { approval }),
    ...(tool.execute && { mode: "backend" as const }),
    ...spec,
  }) as AgentTool;
  if (tool.execute) {
    const loadSchemas = async () => ({ input: appliedLater(await schemaFrom(inputSchema)) });
    return { ...contract, run, loadSchemas } as AgentTool;
  }
  return {
    ...contract,
    loadSchemas: async () => ({
      input: await schemaFrom(inputSchema),
      output: outputSchema && (await schemaFrom(outputSchema)),
    }),
  };
}

/** The earlier values of a tool that yields several only tell of its progress. */
async function lastOf(output: unknown, signal: AbortSignal): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(output))) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>) signal.throwIfAborted();
  return last;
}

function resultOf(output: ModelOutput): unknown {
  switch (output.type) {
    case "text":
    case "json":
      return output.value;
    case "content":
      return output.value.map(({ type, text, mediaType }) => text ?? `[Left out: ${mediaType ?? type}]`).join("\n");
    case "error-text":
    case "error-json":
      throw new ToolFault(typeof output.value === "string" ? output.value : JSON.stringify(output.value));
    case "execution-denied":
      throw new ToolFault(output.reason ?? "The tool refused to run.");
    default:
      throw new Error("toModelOutput gave no known type of output");
  }
}
