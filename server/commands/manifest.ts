import { create, equals, toBinary } from "@bufbuild/protobuf";
import { PageSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import {
  type Manifest,
  ManifestSchema,
  type ManifestTool,
  ManifestToolSchema,
  type PageContext,
  PageContextSchema,
} from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { ifBlocked, type Screen } from "../access/guards.js";
import type { Agent } from "../agents/agent.js";
import { offerPageTools } from "../agents/page-tools.js";
import type { Change } from "../engine/change.js";
import { parseJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { checkId, checkSize, quoted, required } from "./checks.js";

interface Admission {
  agent: Agent | undefined;
  /** The session's manifest. What is unchanged from it has been past the guards. */
  known: Manifest | undefined;
  screen: Screen;
  /** Counts the entries that the guards will have to read, since they may cost money. */
  charge(entries: number): Promise<unknown>;
}

/** The manifest as it may be stored. What is blocked or too long is left out, since its command may carry a result. */
export async function admitManifest(given: Manifest, { agent, known, screen, charge }: Admission): Promise<Manifest> {
  if (known && equals(ManifestSchema, known, given)) return given;
  checkManifest(given);
  if (agent?.pageTools) offerPageTools(given);
  // An agent without page tools never reads a declaration.
  const tools = given.tools.map((tool) => (agent?.pageTools ? tool : { ...tool, declaration: undefined }));
  const context = fitContext(given.context);
  const newTools = tools.filter(
    (tool) =>
      (tool.unavailableReason || tool.declaration) &&
      !known?.tools.some((old) => old.name === tool.name && equals(ManifestToolSchema, old, tool)),
  );
  const newContext = context.filter((entry) => !known?.context.some((old) => equals(PageContextSchema, old, entry)));
  if (newTools.length + newContext.length > 0) await charge(newTools.length + newContext.length);

  async function screened<Entry>(all: Entry[], news: Entry[], each: (screen: Screen, entry: Entry) => Promise<Entry>) {
    const kept = all.map((entry) =>
      news.includes(entry) ? each(screen, entry).catch(ifBlocked(() => undefined)) : entry,
    );
    return (await Promise.all(kept)).filter((entry) => entry !== undefined);
  }
  const manifest = {
    ...given,
    tools: await screened(tools, newTools, screenTool),
    context: await screened(context, newContext, screenContext),
  };
  // A guard may have spoiled a schema.
  if (agent?.pageTools && newTools.length > 0) offerPageTools(manifest);
  return manifest;
}

export function takeManifest(change: Change, clientId: string, manifest: Manifest): void {
  const before = change.state.page;
  const page = create(PageSchema, { clientId, manifest });
  const isOlder =
    clientId !== "" && clientId === before?.clientId && manifest.revision < (before.manifest?.revision ?? 0);
  if (!isOlder && !(before && equals(PageSchema, before, page))) change.set({ page });
}

function checkManifest(manifest: Manifest): void {
  const { length } = manifest.tools;
  if (length > limits.manifestTools) {
    throw new InvalidValue(`manifest has ${length} tools, over the limit of ${limits.manifestTools}`);
  }
  const bytes = toBinary(ManifestSchema, { ...manifest, context: [] }).length;
  if (bytes > limits.manifestBytes) {
    throw new InvalidValue(`manifest is ${bytes} bytes, over the limit of ${limits.manifestBytes}`);
  }
  checkId("manifest.location", manifest.location);
  checkId("manifest.time_zone", manifest.timeZone);
  for (const tool of manifest.tools) {
    checkId("manifest.tools.scope", tool.scope);
    required("manifest.tools.name", tool.name);
    checkSize("manifest.tools.unavailable_reason", tool.unavailableReason, limits.reasonBytes);
  }
}

/** The model is told of each value that does not fit, so that it does not take the page for empty. */
function fitContext(context: PageContext[]): PageContext[] {
  let room: number = limits.contextBytes;
  return context.slice(0, limits.contextEntries).map((entry) => {
    required("manifest.context.name", entry.name);
    checkSize("manifest.context.name", entry.name, limits.nameBytes);
    const bytes = Buffer.byteLength(entry.name + entry.valueJson);
    if (bytes > room) return { ...entry, valueJson: '"(Left out: the context is too long.)"' };
    room -= bytes;
    parseJson(`the page context ${quoted(entry.name)}`, entry.valueJson);
    return entry;
  });
}

async function screenContext(screen: Screen, entry: PageContext): Promise<PageContext> {
  const name = await screen({ kind: "page-context", text: entry.name });
  return {
    ...entry,
    name,
    valueJson: await screen({ kind: "page-context", name, text: entry.valueJson, isJson: true }),
  };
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
