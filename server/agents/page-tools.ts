import { type Manifest, type ToolDeclaration, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { asReason } from "../../sdk/contract/text-size.js";
import { defineTool, type Tool } from "../../sdk/contract/tool.js";
import { nameOf, wireEffects } from "../../sdk/contract/wire-names.js";
import { countJsonFields } from "../field-count.js";
import { parseJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { lengthOf } from "../sizes.js";
import { inlineReferences, mapSubschemas, mostInlined, withCurrentKeywords } from "./json-schema.js";
import { type Offer, offerTool } from "./offer.js";
import { safeSchemaFrom } from "./safe-schema.js";

/** What the references in all of a manifest's schemas may grow to, in schemas and in characters. */
const inlinedSchemas = 4 * mostInlined;
const inlinedLength = 4 * limits.manifestBytes;

/** Reading large schemas is slow, and each command and each step asks for them. */
const offersByManifest = new WeakMap<Manifest, Offer[]>();

/** The tools that a page declares by itself. */
export function offerPageTools(manifest: Manifest | undefined): Offer[] {
  if (!manifest) return [];
  const offers = offersByManifest.get(manifest) ?? readPageTools(manifest);
  offersByManifest.set(manifest, offers);
  return offers;
}

function readPageTools(manifest: Manifest): Offer[] {
  const declared = manifest.tools.filter((tool) => tool.declaration);
  if (declared.length > limits.pageTools) {
    throw new InvalidValue(`manifest declares ${declared.length} tools, over the limit of ${limits.pageTools}`);
  }
  const schemas = declared.map(({ declaration }) => Buffer.from(declaration?.inputSchemaJson ?? ""));
  const max = limits.pageSchemaFields;
  if (schemas.reduce((sum, schema) => sum + countJsonFields(schema, max), 0) > max) {
    throw new InvalidValue(`the schemas in manifest have over ${max} fields and list items`);
  }
  // The schemas that have references share the room in which those are spelled out.
  const share = Math.min(mostInlined, inlinedSchemas / schemas.filter((schema) => schema.includes("$ref")).length);
  let room = inlinedLength;
  return declared.map(({ name, declaration }) => {
    const schema = schemaOf(name, declaration?.inputSchemaJson, share);
    room -= lengthOf(schema);
    if (room < 0) throw new InvalidValue("the schemas in manifest are too large once their references are spelled out");
    return { ...offerTool(toolFrom(name, declaration as ToolDeclaration, schema)), declaredByPage: true };
  });
}

/** A safe schema would drop a reference, and with it all that the model needs to know of that part. */
function schemaOf(name: string, json: string | undefined, maxInlined: number): JsonObject {
  const what = `the input schema of ${JSON.stringify(name)} in manifest`;
  const schema = parseJson(what, json || '{"type":"object"}');
  if (!isJsonObject(schema)) throw new InvalidValue(`${what} must be an object`);
  try {
    return refuseDynamicReferences(json?.includes("$ref") ? inlineReferences(schema, maxInlined) : schema);
  } catch (cause) {
    throw new InvalidValue(`${what} cannot be read: ${asReason((cause as Error).message)}`);
  }
}

function toolFrom(name: string, declaration: ToolDeclaration, schema: JsonObject): Tool {
  const { description, title, mode, effect, approval } = declaration;
  return defineTool({
    name,
    description,
    title,
    mode: mode === ToolMode.HUMAN ? "human" : "frontend",
    effect: nameOf(wireEffects, effect),
    input: safeSchemaFrom(withCurrentKeywords(schema)),
    approval,
  });
}

function refuseDynamicReferences(schema: JsonObject): JsonObject {
  const reference = ["$recursiveRef", "$dynamicRef"].find((keyword) => keyword in schema);
  if (reference) throw new InvalidValue(`it may not use ${reference}`);
  return mapSubschemas(schema, refuseDynamicReferences);
}
