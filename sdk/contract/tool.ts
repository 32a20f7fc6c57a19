import type { JsonObject, SchemaGiving, SchemaTaking } from "./schema.js";

/** Who is chatting, as `authenticate` said. */
export interface User {
  userId: string;
  tenantId?: string;
  /** Plain JSON, such as roles. It is stored with the session, so keep credentials out of it. */
  claims?: JsonObject;
}

/** Who gives the result: the page, a person, or the server. */
export type ToolMode = "frontend" | "human" | "backend";

export type ToolEffect = "read-only" | "mutating" | "sensitive";

// Written as a method so that a list can hold tools with different inputs.
type ApprovalRule<Input> = { asks(input: Input, user: User): boolean | Promise<boolean> }["asks"];

type FromInput<Input, Value> = { of(input: Input): Value }["of"];

type MemberOf<Input> = unknown extends Input ? string : Input extends unknown ? keyof Input & string : never;

/** A tool that a page declares by itself. The agent must allow `pageTools`. */
export interface PageToolSpec<Input = unknown> {
  /** Letters, digits, ".", "_" and "-", starting with a letter. At most 64 characters. */
  name: string;
  /** Tells the model what the tool does and when to use it. */
  description: string;
  /** The label on the tool's card. Defaults to words made from the name. */
  title?: string;
  /** Must describe an object. Leave it out for a tool with no input. */
  input?: SchemaGiving<Input>;
  /** Defaults to "mutating", so that a tool asks first unless it says that it need not. */
  effect?: ToolEffect;
  /** Whether a person must approve each call. By default, every tool but a read-only one asks. */
  approval?: boolean;
}

export interface ToolSpec<Input = unknown, Output = unknown, Mode extends ToolMode = ToolMode>
  extends Omit<PageToolSpec<Input>, "approval"> {
  /** Defaults to "frontend". */
  mode?: Mode;
  /** Checks each result before the model reads it. */
  output?: SchemaTaking<Output>;
  /** Whether a person must approve a call. By default, every tool but a read-only one asks. */
  approval?: boolean | ApprovalRule<Input>;
  /** What one call does, in a line for its card, such as "Refund €40". It runs on the server. */
  summary?: FromInput<NoInfer<Input>, string>;
  /** The members of the input that a person may change before they approve. */
  editable?: readonly MemberOf<NoInfer<Input>>[];
  /**
   * Lets a person choose "always allow". A function says what such a grant covers: later calls for which it gives the
   * same text or number. The person reads that. A call for which it gives false always asks.
   */
  remember?: boolean | FromInput<NoInfer<Input>, string | number | boolean | undefined>;
  /** Running it twice does no harm, so a call that never reported is tried once more. */
  idempotent?: boolean;
  /** How long a started call has in which to report. Defaults to 60,000, or to a day in the background or deferred. */
  timeoutMs?: number;
  /** How long an approval or a human tool waits for its answer. By default, for ever. */
  expireAfterMs?: number;
  /** Refuse messages from a page whose manifest lacks this tool. */
  requiredOnPage?: boolean;
  /** Let the page see this backend tool's result. By default only the model does. */
  showResult?: boolean;
  /** The chat goes on while this backend tool works. The model gets a receipt at once, and the result later. */
  background?: boolean;
  /** This backend tool's code only hands the work on, as if it always returned `defer()`. */
  deferred?: boolean;
}

/** A tool's contract, shared by the server and the page. */
export interface Tool<Input = unknown, Output = unknown, Mode extends ToolMode = ToolMode>
  extends Omit<ToolSpec<Input, Output, Mode>, "editable"> {
  readonly kind: "tool";
  editable?: readonly string[];
  /** Set by `pageControl`. Tools with the same value share one grant, which ends at the person's next message. */
  readonly turnGrant?: string;
  /** Marks a generated copy for the page, which has names and types but no schemas. An agent refuses it. */
  readonly pageOnly?: boolean;
  mode: Mode;
  effect: ToolEffect;
}

/**
 * Describes a tool. The server checks the description when an agent takes the tool.
 *
 * @example
 * const cartAdd = defineTool({
 *   name: "cart.add",
 *   description: "Add a product to the cart.",
 *   input: z.object({ sku: z.string() }),
 * });
 */
export function defineTool<Input = JsonObject, Output = unknown, Mode extends ToolMode = "frontend">(
  spec: ToolSpec<Input, Output, Mode>,
): Tool<Input, Output, NoInfer<Mode>> {
  return { ...spec, kind: "tool", mode: spec.mode ?? ("frontend" as Mode), effect: spec.effect ?? "mutating" };
}
