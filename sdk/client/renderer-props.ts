// What the app's own drawing of a widget or a question is given, in any framework.
import type { JsonObject } from "../contract/schema.js";
import type { DeepPartial, WidgetSchema } from "../contract/widget.js";
import type { ToolCallStatus } from "./state.js";

export type ComponentProps<Props, Actions> = {
  /** Tells the assistant what the person did, which starts its next turn. */
  sendAction<Name extends keyof Actions & string>(name: Name, payload: Actions[Name]): void;
} & ({ status: "streaming"; props: DeepPartial<Props> } | { status: "complete"; props: Props });

/** What a widget's component is given, as in `WidgetProps<typeof carousel>`. */
export type WidgetProps<Schema = WidgetSchema> =
  Schema extends WidgetSchema<infer Props, infer Actions> ? ComponentProps<Props, Actions> : never;

export interface HumanToolProps<Input = JsonObject, Output = unknown> {
  input: Input;
  callId: string;
  name: string;
  /** "requested" while the question is open. */
  status: ToolCallStatus;
  /** The answer, once the status is "succeeded". */
  result: Output | undefined;
  /** Answers the question. Only the first answer counts, in any tab: this resolves to whether it was that one. */
  respond(output: Output): Promise<boolean>;
  /** Declines to answer, which settles the call as "denied". */
  reject(reason?: string): Promise<boolean>;
}
