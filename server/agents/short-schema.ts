import type { JsonObject } from "../../sdk/contract/schema.js";
import { mapSubschemas, without } from "./json-schema.js";
import { nameOfOffer, type Offer } from "./offer.js";

/** About 8,000 tokens, which every step pays for again. */
export const maxSchemaBytes = 32 * 1024;
const briefLength = 160;
/** What can make one schema large. Without them it allows any value of its type. */
const contents = [
  "properties",
  "required",
  "additionalProperties",
  "patternProperties",
  "enum",
  "anyOf",
  "oneOf",
  "allOf",
];

const shortened = new WeakMap<JsonObject, JsonObject>();

/** The schema that the model is sent. Values are still validated against the whole one. */
export function schemaForModel({ portable, declaredByPage }: Offer): JsonObject {
  // A manifest has limits of its own, and a stranger must not be able to ask for this work.
  if (declaredByPage) return portable;
  if (!shortened.has(portable)) shortened.set(portable, shortSchema(portable));
  return shortened.get(portable) as JsonObject;
}

/** Kept, since each step asks again and a whole schema may take megabytes. */
const sizes = new WeakMap<JsonObject, string>();

function kB(schema: JsonObject): string {
  if (!sizes.has(schema)) sizes.set(schema, `${Math.round(sizeOf(schema) / 1024)} kB`);
  return sizes.get(schema) as string;
}

/** A sentence for each schema that the model gets only a part of. */
export function shortSchemaNotes(offers: readonly Offer[]): string[] {
  return offers
    .filter((offer) => !offer.widget?.backendOnly && schemaForModel(offer) !== offer.portable)
    .map(
      (offer) =>
        `The schema of "${nameOfOffer(offer)}" is ${kB(offer.portable)}, so the model is sent ${kB(schemaForModel(offer))} ` +
        "of it, without its longest descriptions or its deepest fields. A smaller input is likely to work better.",
    );
}

/**
 * Keeps as much as fits, in this order: the start of the top level's descriptions, the fields from the top down, the
 * start of their descriptions, and whole descriptions. The top level's names and types always stay.
 */
export function shortSchema(root: JsonObject, maxBytes = maxSchemaBytes): JsonObject {
  if (sizeOf(root) <= maxBytes) return root;
  const ranks = new Map([[root, 0]]);
  const rankChildren = (schema: JsonObject): unknown =>
    mapSubschemas(schema, (child) => {
      if (!ranks.has(child)) ranks.set(child, ranks.size);
      return child;
    });
  rankChildren(root);
  const topCount = ranks.size;
  // A map's iterator also visits what is added on the way.
  for (const schema of ranks.keys()) rankChildren(schema);

  /** With the first `details` of four rounds through the schemas. */
  function cut(schema: JsonObject, details: number): JsonObject {
    const rank = ranks.get(schema) as number;
    const keeps = (round: number): boolean => round * ranks.size + rank < details;
    const own = without(schema, rank === 0 || keeps(1) ? ["description"] : ["description", ...contents]);
    const text = schema.description;
    const isDescribed = typeof text === "string" && keeps(rank < topCount ? 0 : 2);
    const description = isDescribed && { description: keeps(3) ? text : startOf(text) };
    return { ...mapSubschemas(own, (child) => cut(child, details)), ...description };
  }

  let [fitting, tooMany] = [0, 4 * ranks.size];
  while (tooMany - fitting > 1) {
    const middle = (fitting + tooMany) >> 1;
    if (sizeOf(cut(root, middle)) <= maxBytes) fitting = middle;
    else tooMany = middle;
  }
  return cut(root, fitting);
}

function startOf(text: string): string {
  if (text.length <= briefLength) return text;
  return `${text
    .slice(0, briefLength)
    .replace(/\s\S*$/, "")
    .toWellFormed()}…`;
}

function sizeOf(schema: JsonObject): number {
  return Buffer.byteLength(JSON.stringify(schema));
}
