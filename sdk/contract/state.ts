import type { JsonObject, SchemaGiving } from "./schema.js";

/** Who shares a value: one conversation, or all of a user's. */
export type StateScope = "session" | "user";

export interface StateSpec<Value = JsonObject> {
  /** Letters, digits, ".", "_" and "-", starting with a letter. At most 59 characters. */
  name: string;
  /** Tells the model what the value is. */
  description: string;
  /** What people call it, on the cards of the model's edits. Defaults to words made from the name. */
  title?: string;
  /** Must describe an object. Let it take what is half typed, since only a valid value is saved. */
  schema: SchemaGiving<Value>;
  /** The value before the first write. */
  initial: NoInfer<Value>;
  /** Defaults to "session". With "user" it is a memory, which all of that user's conversations share. */
  scope?: StateScope;
  /** Lets the model edit it. By default the model only reads it. */
  modelWrites?: boolean;
}

/** The contract of a value that the person, the model and backend tools share. */
export interface State<Value = unknown> extends StateSpec<Value> {
  readonly kind: "state";
  /** Marks a generated copy for the page, which has names and types but no schemas. An agent refuses it. */
  readonly pageOnly?: boolean;
  scope: StateScope;
}

/**
 * Describes a shared state. The server checks the description when an agent takes the state.
 *
 * @example
 * const reply = defineState({
 *   name: "reply",
 *   description: "The reply to the customer.",
 *   schema: z.object({ body: z.string() }),
 *   initial: { body: "" },
 *   modelWrites: true,
 * });
 */
export function defineState<Value extends object = JsonObject>(spec: StateSpec<Value>): State<Value> {
  return { ...spec, kind: "state", scope: spec.scope ?? "session" };
}
