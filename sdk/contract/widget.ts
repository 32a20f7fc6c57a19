import type { JsonObject, SchemaGiving, SchemaTaking } from "./schema.js";

/** A widget's contract, shared by the server and the page. */
export interface WidgetSchema<Props = unknown, Actions = JsonObject> {
  /** Letters, digits, ".", "_" and "-", starting with a letter. At most 59 characters. */
  name: string;
  /** Tells the model what the widget shows and when to use it. */
  description: string;
  /** Must describe an object. */
  props: SchemaGiving<Props>;
  /** What a person can do in the widget: each action's name, and the schema of its payload. */
  actions?: { [Name in keyof Actions]: SchemaTaking<Actions[Name]> };
  /** Keep it from the model, so that it only ever shows data from your backend tools. */
  backendOnly?: boolean;
  /** Marks a generated copy for the page, which has names and types but no schemas. An agent refuses it. */
  readonly pageOnly?: boolean;
}

/** Props while they stream: any member, at any depth, may be missing, and strings may be cut. */
export type DeepPartial<Value> = Value extends readonly (infer Element)[]
  ? DeepPartial<Element>[]
  : Value extends object
    ? { [Key in keyof Value]?: DeepPartial<Value[Key]> }
    : Value;

/**
 * Describes a widget. The server checks the description when an agent takes the widget.
 *
 * @example
 * const picks = defineWidgetSchema({
 *   name: "Picks",
 *   description: "Products to choose from.",
 *   props: z.object({ skus: z.array(z.string()) }),
 *   actions: { choose: z.object({ sku: z.string() }) },
 * });
 */
export function defineWidgetSchema<Props = JsonObject, Actions = Record<never, never>>(
  schema: WidgetSchema<Props, Actions>,
): WidgetSchema<Props, NoInfer<Actions>> {
  return schema;
}
