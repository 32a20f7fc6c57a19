import { Validator } from "@cfworker/json-schema";
import type { JsonObject } from "../../sdk/contract/schema.js";
import { createVariantReader, holdsType, listOf, type Variant } from "./variants.js";

/** A way in which a value from one schema, the sender's, may not be what another, the receiver's, expects. */
export interface Mismatch {
  kind: MismatchKind;
  /** From the root. An element of a list, or a value in a map, is "*". */
  path: string[];
  /** The fields at that path, the type or value, or the keyword. */
  names: string[];
}

export type MismatchKind =
  /** The receiver needs one of these fields, and the sender may give none. */
  | "absent"
  /** The sender may give these fields together, and the receiver takes only one. */
  | "together"
  /** The sender may give this type or value, and the receiver does not take it. */
  | "value"
  /** The receiver has a rule that the sender may break. */
  | "rule"
  | "senderOnly"
  | "receiverOnly";

/** The same mismatch may be reached along many paths, and `origin` is then the same. */
type Found = Mismatch & { origin: object };

const lowerBounds = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const upperBounds = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/** Any change to one of these may refuse a value. */
const otherRules = [
  ...["pattern", "format", "multipleOf", "uniqueItems", "contains", "propertyNames", "patternProperties"],
  ...["not", "if", "then", "else", "dependentRequired", "dependentSchemas"],
];

/** The mismatches of these kinds between two JSON Schemas. */
export function mismatchesOf(sender: JsonObject, receiver: JsonObject, kinds: readonly string[]): Mismatch[] {
  const [sent, received] = [createVariantReader(sender), createVariantReader(receiver)];
  const known = new Map<Variant[], Map<Variant[], Found[]>>();
  const found = (kind: MismatchKind, ...names: string[]): Found[] =>
    kinds.includes(kind) ? [{ kind, names, path: [], origin: {} }] : [];

  function compare(a: unknown, b: unknown): Found[] {
    const [from, to] = [sent(a), received(b)];
    const byReceiver = known.get(from) ?? new Map<Variant[], Found[]>();
    known.set(from, byReceiver);
    if (!byReceiver.has(to)) {
      // A recursive type is taken to fit itself until one of its fields does not.
      byReceiver.set(to, []);
      const all = from.flatMap((variant) => bestFit(variant, to));
      byReceiver.set(
        to,
        all.filter(({ origin }, index) => all.findIndex((each) => each.origin === origin) === index),
      );
    }
    return byReceiver.get(to) as Found[];
  }

  function bestFit(from: Variant, choices: Variant[]): Found[] {
    const taking = choices.filter((to) => holdsType(to, from) && (to.value ?? from.value) === from.value);
    // In a tagged union, only the branch with the same tag is a candidate.
    const tags = choices.length > 1 ? tagsOf(from) : [];
    const fits = taking
      .filter((to) => tags.every(([name, value]) => takes(to.properties[name], value)))
      .map((to) => differences(from, to));
    const tagged = tags.map(([name, value]) => `{"${name}": ${value}}`)[0];
    const what = from.value ?? tagged ?? (from.type === "null" ? "null" : `any ${from.type ?? "value"}`);
    return fits.sort((a, b) => a.length - b.length)[0] ?? found("value", what);
  }

  function tagsOf({ properties, needs }: Variant): [name: string, value: string][] {
    return needs.flatMap(([name = "", other]) => {
      const [only, second] = sent(properties[name]);
      return only?.value && !second && !other ? [[name, only.value] as [string, string]] : [];
    });
  }

  function takes(schema: unknown, value: string): boolean {
    return received(schema).some((variant) => (variant.value ?? value) === value);
  }

  function differences(from: Variant, to: Variant): Found[] {
    const inside = (step: string, a: unknown, b: unknown): Found[] =>
      b === undefined ? [] : compare(a, b).map((each) => ({ ...each, path: [step, ...each.path] }));
    const [sentNames, receivedNames] = [Object.keys(from.properties), Object.keys(to.properties)];
    const absent = to.needs.filter((names) => !from.needs.some((given) => given.every((name) => names.includes(name))));
    const together = to.excludes
      .map((names) => names.filter((name) => sentNames.includes(name)))
      .filter((names) => names.length > 1 && !from.excludes.some((own) => names.every((name) => own.includes(name))));
    const [a, b] = [from.keywords, to.keywords];
    const tuple = (keywords: JsonObject): unknown[] => listOf(keywords.prefixItems ?? keywords.items);
    const positions = Array.from({ length: Math.max(tuple(a).length, tuple(b).length) }, (_, index) => index);
    // An object with fields of its own is not meant as a map.
    const isMap = sentNames.length === 0 && receivedNames.length === 0;
    return [
      ...absent.flatMap((names) => found("absent", ...names)),
      ...together.flatMap((names) => found("together", ...names)),
      ...brokenRules(from, to).flatMap((keyword) => found("rule", keyword)),
      ...sentNames.flatMap((name) =>
        receivedNames.includes(name) || b.additionalProperties
          ? inside(name, from.properties[name], to.properties[name] ?? b.additionalProperties)
          : found("senderOnly", name),
      ),
      ...receivedNames
        .filter((name) => !sentNames.includes(name) && !absent.some((names) => `${names}` === name))
        .flatMap((name) => found("receiverOnly", name)),
      ...positions.flatMap((index) => inside(`${index}`, tuple(a)[index] ?? a.items, tuple(b)[index] ?? b.items)),
      ...inside("*", a.items, b.items),
      ...(isMap ? inside("*", a.additionalProperties, b.additionalProperties || undefined) : []),
    ];
  }

  return compare(sender, receiver);
}

function brokenRules(from: Variant, to: Variant): string[] {
  return [...lowerBounds, ...upperBounds, ...otherRules].filter((keyword) => {
    const [own, rule] = [from.keywords[keyword], to.keywords[keyword]];
    if (rule === undefined || rule === false) return false;
    if (from.value) return !new Validator({ [keyword]: rule }, "2020-12").validate(JSON.parse(from.value)).valid;
    if (otherRules.includes(keyword)) return JSON.stringify(own) !== JSON.stringify(rule);
    const sign = lowerBounds.includes(keyword) ? 1 : -1;
    return (
      sign * boundOf(from, keyword, sign) < sign * boundOf({ ...to, keywords: { [keyword]: rule } }, keyword, sign)
    );
  });
}

/** The last value that is allowed, so that "over 0" and "at least 1" are the same bound on an integer. */
function boundOf({ type, keywords }: Variant, keyword: string, sign: number): number {
  if (!/imum$/.test(keyword)) return Number(keywords[keyword] ?? (sign > 0 ? 0 : Infinity));
  const [inclusive, exclusive] = (sign > 0 ? lowerBounds : upperBounds).map(
    (name) => sign * Number(keywords[name] ?? -sign * Infinity),
  ) as [number, number];
  const step = type === "integer" ? 1 : Math.max(Number.MIN_VALUE, Math.abs(exclusive) * Number.EPSILON);
  return sign * Math.max(inclusive, Number.isFinite(exclusive) ? exclusive + step : exclusive);
}
