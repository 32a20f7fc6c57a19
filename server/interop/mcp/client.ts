import { isJsonObject, type JsonObject } from "../../../sdk/contract/schema.js";
import { excess } from "../../../sdk/contract/text-size.js";
import { defineTool } from "../../../sdk/contract/tool.js";
import { type AgentContext, type BackendTool, implement } from "../../agents/agent.js";
import { timeoutOf } from "../../agents/check-call.js";
import { inlineReferences, withCurrentKeywords } from "../../agents/json-schema.js";
import { offerTool } from "../../agents/offer.js";
import { safeSchemaFrom } from "../../agents/safe-schema.js";
import { createReport } from "../../diagnostics.js";
import { checkPlain } from "../../json.js";
import { callTool } from "./call.js";
import { createCatalog } from "./catalog.js";
import { createFormLimit } from "./forms.js";
import { type McpClientOptions, type McpToolSpec, settingsFrom } from "./options.js";
import { createPool } from "./pool.js";

export interface McpClient {
  /** The allowed tools, for an agent's `tools`. It never rejects, whatever state the server is in. */
  tools(context: AgentContext): Promise<BackendTool[]>;
  /** Ends every connection and process. Call it after `sidecall.close()`. */
  close(): Promise<void>;
}

// Both go to the model at every step.
const schemaBytes = 64 * 1024;
const descriptionLength = 8_192;

/**
 * Makes some tools of an MCP server backend tools. It does no I/O until an agent needs them.
 *
 * @example
 * const desk = createMcpClient({
 *   name: "desk",
 *   url: "https://desk.example.com/mcp",
 *   tools: { search: { effect: "read-only" } },
 * });
 */
export function createMcpClient(options: McpClientOptions): McpClient {
  const settings = settingsFrom(options);
  const { name: server, tools } = settings;
  const report = createReport(settings.logger ?? console);
  const pool = createPool(settings, (context, inOwnSession) => catalog.noteChange(context, inOwnSession));
  const limitForms = createFormLimit(settings.maxConnections);
  const specs = new Map<string, McpToolSpec>(
    Array.isArray(tools) ? tools.map((name) => [name, {}]) : Object.entries(tools),
  );

  // The server's annotations and title are never read: only the app may say that a tool is harmless.
  function toolOf(name: string, description: string, inputSchema: unknown): BackendTool {
    if (!isJsonObject(inputSchema)) throw new Error("it has no input schema");
    const input = inputFrom(inputSchema);
    const spec = { name: `${server}.${name}`, description, ...specs.get(name) };
    const contract = defineTool<JsonObject, unknown, "backend">({ ...spec, mode: "backend", input });
    const isReadOnly = contract.effect === "read-only";
    const timeoutMs = timeoutOf(contract);
    const tool = implement(contract, (input, context) =>
      callTool(settings, pool, { name, inputSchema, input, isReadOnly, timeoutMs }, limitForms(context)),
    ) as BackendTool;
    // What this throws would otherwise fail each of the agent's steps.
    offerTool(tool);
    return tool;
  }

  function usableTools(listed: JsonObject[]): BackendTool[] {
    return [...specs.keys()].flatMap((name) => {
      try {
        const found = listed.find((tool) => tool.name === name);
        if (!found) throw new Error("the server does not list it");
        const description = typeof found.description === "string" ? found.description : "";
        return toolOf(name, description.slice(0, descriptionLength), found.inputSchema);
      } catch (error) {
        report(`The tool ${name} of the MCP server ${server} is left out`, error);
        return [];
      }
    });
  }

  // With these the model can say what is wrong, and a call that was approved before a restart can still be made.
  const standIns = [...specs.keys()].map((name) =>
    toolOf(name, `The ${server} server is not available, so this tool is likely to fail.`, { type: "object" }),
  );
  const catalog = createCatalog(settings, pool, report, usableTools);
  return { tools: async (context) => [...((await catalog.toolsOf(context)) ?? standIns)], close: pool.close };
}

function inputFrom(schema: JsonObject): JsonObject {
  // Spelling out references makes a schema grow, so it is measured twice.
  return withinLimits(safeSchemaFrom(withCurrentKeywords(inlineReferences(withinLimits(schema)))));
}

function withinLimits(schema: JsonObject): JsonObject {
  checkPlain("its input schema", schema);
  const problem = excess("its input schema", JSON.stringify(schema), schemaBytes);
  if (problem) throw new Error(problem);
  return schema;
}
