import { create } from "@bufbuild/protobuf";
import { type Manifest, type ManifestTool, ToolCallState, ToolResultSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { asReason } from "../../sdk/contract/limits.js";
import type { Settlement } from "../engine/calls.js";
import { ifBlocked, type Screen } from "./guards.js";

// How the guards apply to what cannot simply be refused: the run must go on without the part that is blocked.

export async function screenSettlement(screen: Screen, name: string, settlement: Settlement): Promise<Settlement> {
  const { state, result, reason = "" } = settlement;
  if (!result?.value.case) return { ...settlement, reason: await screenReason(screen, name, reason) };
  const { case: form, value: text } = result.value;
  return screen({ kind: "tool-result", name, text, isJson: form === "json" }).then(
    (value) => ({ state, result: create(ToolResultSchema, { value: { case: form, value } }) }),
    ifBlocked((why) => ({
      state: ToolCallState.FAILED,
      reason: asReason(`The tool ran, but its result was blocked: ${why}`),
    })),
  );
}

export function screenReason(screen: Screen, name: string, text: string): Promise<string> {
  return screen({ kind: "tool-result", name, text }).catch(ifBlocked(() => "Its reason was blocked."));
}

export async function screenManifest(screen: Screen, manifest: Manifest): Promise<Manifest> {
  const tools = manifest.tools.map((tool) => screenTool(screen, tool).catch(ifBlocked(() => [])));
  const context = manifest.context.map(async (each) => {
    const name = await screen({ kind: "page-context", text: each.name });
    return {
      ...each,
      name,
      valueJson: await screen({ kind: "page-context", name, text: each.valueJson, isJson: true }),
    };
  });
  const [screenedTools, screenedContext] = await Promise.all([
    Promise.all(tools),
    Promise.all(context.map((each) => each.catch(ifBlocked(() => [])))),
  ]);
  return { ...manifest, tools: screenedTools.flat(), context: screenedContext.flat() };
}

async function screenTool(screen: Screen, tool: ManifestTool): Promise<ManifestTool> {
  const { name, declaration } = tool;
  const screened = (text: string, isJson = false): Promise<string> => screen({ kind: "page-tool", name, text, isJson });
  return {
    ...tool,
    unavailableReason: await screened(tool.unavailableReason).catch(ifBlocked(() => "It cannot run now.")),
    declaration: declaration && {
      ...declaration,
      description: await screened(declaration.description),
      inputSchemaJson: await screened(declaration.inputSchemaJson, true),
    },
  };
}
