import { create } from "@bufbuild/protobuf";
import { type ApprovalTerms, ApprovalTermsSchema } from "../../gen/ts/sidecall/v1/approval_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject, type JsonObject, jsonSchemaOf, type Schema } from "../../sdk/contract/schema.js";
import { excess } from "../../sdk/contract/text-size.js";
import type { Tool } from "../../sdk/contract/tool.js";
import { startOf } from "../engine/text.js";
import { stringifyJson } from "../json.js";
import { inlineReferences, withCurrentKeywords } from "./json-schema.js";
import { mergeBranches } from "./merge-branches.js";
import { inputOf } from "./offer.js";

// What a tool's contract says of one input: how it reads to a person, and what their approval may include.

const summaryLength = 300;
/** A call is stored with its terms each time that it changes. */
const schemaBytes = 32 * 1024;

export function summaryOf({ summary }: Tool, inputJson: string): string {
  const text = summary?.(JSON.parse(inputJson));
  if (typeof text !== "string") return "";
  // The model's values are in it. They must not add lines, nor turn the words around them back to front.
  const line = text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
  return startOf(line.toWellFormed(), summaryLength);
}

export function termsOf(tool: Tool, inputJson: string): ApprovalTerms {
  const input: JsonObject = JSON.parse(inputJson);
  // An edited call holds two inputs, which must fit in one message.
  const editable = excess("", inputJson, limits.editableInputBytes) ? [] : [...(tool.editable ?? [])];
  const covers = coverOf(tool, input);
  return create(ApprovalTermsSchema, {
    inputSchemaJson: schemaFor(inputOf(tool), [[...Object.keys(input), ...editable], editable]),
    editable,
    rememberable: covers !== undefined,
    covers,
    turnGrant: tool.turnGrant,
  });
}

/** Undefined if no grant may cover this input. */
function coverOf({ turnGrant, remember = Boolean(turnGrant) }: Tool, input: JsonObject): string | undefined {
  const given = typeof remember === "function" ? remember(input) : remember;
  if (given === true) return "";
  // Anything else, such as an object or a promise, would read the same for every input.
  const covers = typeof given === "number" || typeof given === "string" ? String(given) : "";
  return covers !== "" && covers.isWellFormed() && !excess("", covers, limits.nameBytes) ? covers : undefined;
}

const objectSchemas = new WeakMap<Schema, { properties: JsonObject; required: unknown }>();

/** A schema's members, with no references in them. */
function objectSchemaOf(schema: Schema): { properties: JsonObject; required: unknown } {
  let known = objectSchemas.get(schema);
  if (!known) {
    const { properties, required } = mergeBranches(withCurrentKeywords(inlineReferences(jsonSchemaOf(schema))));
    known = { properties: isJsonObject(properties) ? properties : {}, required };
    objectSchemas.set(schema, known);
  }
  return known;
}

/** The schema of the first of these lists of members that is small enough. */
function schemaFor(schema: Schema, choices: string[][]): string {
  const { properties, required } = objectSchemaOf(schema);
  for (const names of choices) {
    const kept = Object.entries(properties).filter(([name]) => names.includes(name));
    const json = stringifyJson({ type: "object", properties: Object.fromEntries(kept), required });
    if (!excess("", json, schemaBytes)) return json;
  }
  return '{"type":"object"}';
}
