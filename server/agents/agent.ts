import type { StateCall } from "../../gen/ts/sidecall/v1/state_pb.js";
import type { Mention } from "../../sdk/contract/mention.js";
import type { JsonObject, SchemaGiving } from "../../sdk/contract/schema.js";
import type { State } from "../../sdk/contract/state.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import type { DeepPartial, WidgetSchema } from "../../sdk/contract/widget.js";
import type { LanguageModel, ModelOptions } from "../models/language-model.js";
import type { Ending } from "./ending.js";

export interface AgentContext {
  user: User;
  sessionId: string;
  /** Set when the agent works as a subagent: the session that gave it its task. */
  parentSessionId?: string;
  /** What the client sent with the user's latest message, or `{}`. The user can put anything here. */
  metadata: JsonObject;
  /** What the user chose from the composer's menus for that message. The user can put anything here too. */
  mentions: readonly Mention[];
}

export interface StepContext extends AgentContext {
  /** How many steps the run has finished, so 0 for its first. */
  step: number;
}

/** A value, or a function that gives it afresh for each model step. */
export type PerUser<Value, Context = AgentContext> = Value | ((context: Context) => Value | Promise<Value>);

export type AgentTool = (Tool<unknown, unknown, "frontend" | "human"> | BackendTool) & {
  /** Set by `aiTools`, whose schemas may take a while to get. */
  readonly loadSchemas?: () => Promise<Pick<Tool, "input" | "output">>;
  /** Set on the tool that edits a shared state. */
  readonly stateCall?: StateCall;
  /** Set by `agentTool`: the agent that answers its calls. */
  readonly subagent?: string;
  /** Set by `aiTools` on a tool that a provider defines. `runsIt` is false if the app runs it. */
  readonly provider?: { id: string; args: Record<string, unknown>; runsIt: boolean };
  /** Set by `handoffTool`. A user who has it may ask for a person too. */
  readonly handoff?: { waitMs: number };
};

export type AttachmentKind = (typeof attachmentKinds)[number];

export const attachmentKinds = ["image", "pdf", "text"] as const;

export interface Agent {
  /** A model from any AI SDK provider package, spec v3 or v4. In a list, the next takes a step that one cannot. */
  model: PerUser<LanguageModel | readonly LanguageModel[], StepContext>;
  /** Writes summaries, titles and follow-up suggestions. Without it, `model` writes summaries, and the rest are off. */
  helperModel?: PerUser<LanguageModel>;
  /** Set to false to keep `helperModel` from suggesting what the user might say next. */
  followUps?: boolean;
  instructions?: PerUser<string>;
  /** A tool that the user no longer has does not run, even if it was approved. */
  tools?: PerUser<readonly AgentTool[]>;
  widgets?: readonly WidgetSchema[];
  /** Values that the model shares with the person, from `defineState`. Up to 8. */
  state?: readonly State[];
  /** `maxOutputTokens` defaults to 8,192. Set it to undefined to send none. */
  modelOptions?: PerUser<ModelOptions, StepContext>;
  /** The kinds of file that users may send. Defaults to all three, and for anonymous visitors to none. */
  attachments?: readonly AttachmentKind[];
  /** Lets pages declare frontend and human tools of their own. Their descriptions reach the model. */
  pageTools?: boolean;
  /** The most model steps in one run. Defaults to 20. */
  maxSteps?: number;
  /** Older turns are cut or summarized beyond about this many tokens, or if the model refuses. Defaults to 100,000. */
  contextTokens?: number;
  /** How long the model may be silent before the step is tried again. Defaults to 180,000. */
  modelTimeoutMs?: number;
}

/**
 * Describes an assistant: its model, and what that model is told and may use.
 *
 * @example
 * const agent = defineAgent({ model, instructions: "You help people buy boots.", tools: [cartAdd] });
 */
export function defineAgent(agent: Agent): Agent {
  return agent;
}

export interface BackendToolContext extends AgentContext {
  /** Unique across sessions, so it can serve as an idempotency key. */
  callId: string;
  /** Aborts when the call's time is up, when it is cancelled or settled, or when a run that waits for it is stopped. */
  signal: AbortSignal;
  widgets: BackendWidgets;
  /** One of the agent's shared states. */
  state<Value>(state: State<Value>): BackendState<Value>;
  /** Shows in the call's card how far it has got. Call it as often as you like. */
  progress(progress: Progress): void;
  /**
   * Return this, and the call waits in the store until someone calls `settleCall`. `timeoutMs` counts from now, and
   * defaults to the tool's own, or else to a day.
   */
  defer(options?: { timeoutMs?: number }): Deferral;
  /**
   * Shows where the tool got something from. A URL that is not http or https is left out. Gives a mark, such as
   * "[^12.1]", to put in the result: wherever the model writes it, the user sees the source's number.
   */
  addSource(source: { url?: string; title?: string }): string;
  /**
   * Shows the user a form for an object's schema, and waits up to 15 minutes. The call's own time starts again after
   * that. The wait is in this server's memory: if it stops, the call ends as cut off while it waited.
   * With a `url`, which must be http or https, the form also asks the user to visit that page.
   */
  ask<Value>(message: string, schema: SchemaGiving<Value>, options?: { url?: string }): Promise<Answer<Value>>;
}

export interface Progress {
  /** From 0 to 1. Leave it out if it is not known. */
  share?: number;
  /** Up to 512 bytes, such as "400 of 1,000". */
  text?: string;
}

/** What `defer` gives, for the tool to return. */
export type Deferral = Ending;

export type Answer<Value> = { status: "answered"; value: Value } | { status: "denied" | "cancelled" };

export interface BackendState<Value> {
  get(): Promise<Value>;
  /**
   * Stores what `change` makes of the value, and gives it. `change` runs again if someone else writes first. Rejects if
   * the new value is invalid.
   */
  update(change: (value: Value) => Value | Promise<Value>): Promise<Value>;
}

export interface BackendWidgets {
  /** Shows a finished widget. Rejects if the props are invalid. */
  show<Props>(schema: WidgetSchema<Props, unknown>, props: NoInfer<Props>): Promise<void>;
  /** Shows a widget that fills as the tool works. If the tool returns first, that completes it. */
  start<Props>(schema: WidgetSchema<Props, unknown>, props?: DeepPartial<NoInfer<Props>>): WidgetHandle<Props>;
}

type ElementOf<List> = NonNullable<List> extends readonly (infer Element)[] ? Element : never;

export interface WidgetHandle<Props> {
  /** Objects merge member by member, and any other value replaces. */
  merge(props: DeepPartial<Props>): void;
  append<Field extends keyof Props & string>(field: Field, values: readonly ElementOf<Props[Field]>[]): void;
  /** Validates the props and ends the widget. Rejects if they are invalid. */
  complete(): Promise<void>;
  remove(): void;
}

export interface BackendTool<Input = unknown, Output = unknown> extends Tool<Input, Output, "backend"> {
  run(input: Input, context: BackendToolContext): Output | Deferral | Promise<Output | Deferral>;
}

/**
 * Gives a backend tool its code.
 *
 * @example
 * const cancel = implement(orderCancel, ({ orderId }, { user, callId }) =>
 *   orders.cancel({ orderId, userId: user.userId }, { idempotencyKey: callId }),
 * );
 */
export function implement<Input, Output>(
  tool: Tool<Input, Output, "backend">,
  run: (input: Input, context: BackendToolContext) => NoInfer<Output> | Deferral | Promise<NoInfer<Output> | Deferral>,
): BackendTool<Input, Output> {
  return { ...tool, run };
}

/**
 * Thrown by a backend tool, with a message for the model and the person. Any other error may hold
 * secrets, so it goes to the server's log and they get only its id.
 */
export class ToolError extends Error {
  override name = "ToolError";
  readonly outcomeUnknown: boolean;

  /** A `cause` goes to the server's log. Set `outcomeUnknown` if the tool may have had its effect all the same. */
  constructor(message: string, options: { cause?: unknown; outcomeUnknown?: boolean } = {}) {
    super(message, options);
    this.outcomeUnknown = options.outcomeUnknown ?? false;
  }
}

/** In Sidecall's words, or those of a service behind a tool. The model reads it, and the chat does not show it. */
export class ToolFault extends ToolError {}
