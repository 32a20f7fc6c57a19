import { type Manifest, type ToolDeclaration, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { defineTool, type Tool } from "../../sdk/contract/tool.js";
import { nameOf, wireEffects } from "../../sdk/contract/wire-names.js";
import { countJsonFields } from "../field-count.js";
import { parseJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { mapSubschemas, withCurrentKeywords } from "./json-schema.js";
import { type Offer, offerTool } from "./offer.js";
import { safeSchemaFrom } from "./safe-schema.js";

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
  return declared.map(({ name, declaration }) => ({
    ...offerTool(toolFrom(name, declaration as ToolDeclaration)),
    declaredByPage: true,
  }));
}

function toolFrom(name: string, declaration: ToolDeclaration): Tool {
  const { description, title, mode, effect, inputSchemaJson, approval } = declaration;
  const what = `the input schema of ${JSON.stringify(name)} in manifest`;
  const schema = parseJson(what, inputSchemaJson || '{"type":"object"}');
  if (!isJsonObject(schema)) throw new InvalidValue(`${what} must be an object`);
  return defineTool({
    name,
    description,
    title,
    mode: mode === ToolMode.HUMAN ? "human" : "frontend",
    effect: nameOf(wireEffects, effect),
    input: safeSchemaFrom(withCurrentKeywords(refuseReferences(what, schema))),
    approval,
  });
}

// A safe schema would drop a reference, and with it all that the model needs to know of that part.
function refuseReferences(what: string, schema: JsonObject): JsonObject {
  const reference = ["$ref", "$recursiveRef", "$dynamicRef"].find((keyword) => keyword in schema);
  if (reference) throw new InvalidValue(`${what} may not use ${reference}`);
  return mapSubschemas(schema, (subschema) => refuseReferences(what, subschema));
}
