import { isJsonObject, type JsonObject } from "../../sdk/contract/schema.js";
import { resolveReference } from "../agents/json-schema.js";

/** One kind of value that a JSON Schema allows, with its references followed and its combinators multiplied out. */
export interface Variant {
  /** Undefined for any. */
  type?: string;
  /** The one value that it allows, as JSON text. */
  value?: string;
  properties: Record<string, unknown>;
  /** Of each list, at least one property is present. */
  needs: string[][];
  /** Of each list, at most one is. */
  excludes: string[][];
  /** The rest, as the schema has them. */
  keywords: JsonObject;
}

const anything: Variant = { properties: {}, needs: [], excludes: [], keywords: {} };
const anyValue = [anything];

/** Gives a function from any schema inside `root` to its variants. References to one schema give the same list. */
export function createVariantReader(root: JsonObject): (schema: unknown) => Variant[] {
  const known = new Map<unknown, Variant[]>();

  function variantsOf(schema: unknown): Variant[] {
    if (!isJsonObject(schema)) return schema === false ? [] : anyValue;
    if (!known.has(schema)) {
      // A schema that is one of its own branches adds nothing there.
      known.set(schema, []);
      known.set(schema, partsOf(schema).reduce(bothOf));
    }
    return known.get(schema) as Variant[];
  }

  /** A value fits one variant of each part. */
  function partsOf(schema: JsonObject): Variant[][] {
    const { $ref, allOf, anyOf, oneOf } = schema;
    const choice = (branches: unknown, isExclusive: boolean): Variant[][] =>
      Array.isArray(branches) ? [choiceOfFields(branches, isExclusive) ?? branches.flatMap(variantsOf)] : [];
    return [
      ...(typeof $ref === "string" ? [variantsOf(resolveReference(root, $ref))] : []),
      ...($ref && Object.keys(schema).length === 1 ? [] : [ownVariants(schema)]),
      ...listOf(allOf).map(variantsOf),
      ...choice(anyOf, false),
      ...choice(oneOf, true),
    ];
  }

  return variantsOf;
}

function ownVariants(schema: JsonObject): Variant[] {
  const { type, const: only, enum: values, properties, required, $ref, allOf, anyOf, oneOf, ...keywords } = schema;
  const own = {
    ...anything,
    properties: isJsonObject(properties) ? properties : {},
    needs: listOf(required).map((name) => [String(name)]),
    keywords,
  };
  if (only === undefined && !values) return [type].flat().map((each) => ({ ...own, type: each as string | undefined }));
  return listOf(values ?? [only]).map((value) => ({ ...own, type: typeOf(value), value: JSON.stringify(value) }));
}

/** Branches that each only require one field are a oneof. A branch with `not` lets all of them be absent. */
function choiceOfFields(branches: unknown[], isExclusive: boolean): Variant[] | undefined {
  const only = (keyword: string) =>
    branches.filter((each) => `${Object.keys(Object(each))}` === keyword) as JsonObject[];
  const names = only("required").flatMap(({ required }) => (listOf(required).length === 1 ? [String(required)] : []));
  if (names.length === 0 || names.length + only("not").length < branches.length) return undefined;
  return [
    { ...anything, needs: names.length === branches.length ? [names] : [], excludes: isExclusive ? [names] : [] },
  ];
}

function bothOf(firsts: Variant[], seconds: Variant[]): Variant[] {
  const agree = (a: Variant, b: Variant): boolean =>
    (holdsType(a, b) || holdsType(b, a)) && (a.value ?? b.value) === (b.value ?? a.value);
  return firsts.flatMap((a) =>
    seconds
      .filter((b) => agree(a, b))
      .map((b) => ({
        type: holdsType(a, b) ? b.type : a.type,
        value: a.value ?? b.value,
        properties: { ...a.properties, ...b.properties },
        needs: [...a.needs, ...b.needs],
        excludes: [...a.excludes, ...b.excludes],
        keywords: { ...a.keywords, ...b.keywords },
      })),
  );
}

export function holdsType(outer: Variant, inner: Variant): boolean {
  return !outer.type || outer.type === inner.type || (outer.type === "number" && inner.type === "integer");
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
