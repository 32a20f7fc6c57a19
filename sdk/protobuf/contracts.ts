import { type DescFile, type DescMessage, type DescMethod, getOption, hasOption } from "@bufbuild/protobuf";
import { nestedTypes } from "@bufbuild/protobuf/reflect";
import { type Duration, durationMs, MethodOptions_IdempotencyLevel } from "@bufbuild/protobuf/wkt";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { action, state, tool, widget } from "../../gen/ts/sidecall/v1/options_pb.js";
import { toolNameLength } from "../contract/check.js";
import { defineState, type State } from "../contract/state.js";
import { defineTool, type Tool } from "../contract/tool.js";
import type { WidgetSchema } from "../contract/widget.js";
import { nameOf, wireEffects, wireModes, wireStateScopes } from "../contract/wire-names.js";
import { inputUseOf } from "./behavior.js";
import { commentOf } from "./comments.js";
import { consentFrom } from "./consent.js";
import { messageSchema } from "./message-schema.js";

// The one reading of the annotations: for the plugin, the code that it writes, service tools and `sidecall breaking`.

/** The annotated elements of a file. */
export function annotatedIn(
  file: DescFile,
): { methods: DescMethod[] } & Record<"widgets" | "actions" | "states", DescMessage[]> {
  const messages = [...nestedTypes(file)].filter((type) => type.kind === "message");
  return {
    methods: file.services.flatMap((service) => service.methods).filter((method) => hasOption(method, tool)),
    widgets: messages.filter((message) => hasOption(message, widget)),
    states: messages.filter((message) => hasOption(message, state)),
    actions: messages.filter((message) => hasOption(message, action)),
  };
}

/** Whether a server could run this method as a tool: it is unary, and no annotation gives it to the page. */
export function isForServer(method: DescMethod): boolean {
  return (
    method.methodKind === "unary" && (!hasOption(method, tool) || getOption(method, tool).mode === wireModes.backend)
  );
}

/** A method's contract. One with no annotation gets the defaults. */
export function toolFromMethod(method: DescMethod): Tool {
  const options = getOption(method, tool);
  const scope = method.parent.file;
  const isReadOnly = method.idempotency === MethodOptions_IdempotencyLevel.NO_SIDE_EFFECTS;
  const fullName = `${method.parent.name}.${method.name}`;
  const ms = (duration: Duration | undefined): number | undefined => duration && durationMs(duration);
  return defineTool({
    name: options.name || (fullName.length <= toolNameLength ? fullName : method.name),
    description: commentOf(method),
    title: options.title || undefined,
    mode: nameOf(wireModes, options.mode) ?? "frontend",
    effect: nameOf(wireEffects, options.effect) ?? (isReadOnly ? "read-only" : "mutating"),
    input: messageSchema(method.input, { scope, use: inputUseOf(method), strict: true }),
    output: messageSchema(method.output, { scope, use: "response" }),
    approval: options.approval,
    ...consentFrom(options, method.input),
    idempotent: method.idempotency === MethodOptions_IdempotencyLevel.IDEMPOTENT,
    timeoutMs: ms(options.timeout),
    expireAfterMs: ms(options.expireAfter),
    requiredOnPage: options.requiredOnPage,
    showResult: options.showResult,
    background: options.background,
    deferred: options.deferred,
  });
}

export function widgetFromMessage(message: DescMessage): WidgetSchema {
  const { name, backendOnly } = getOption(message, widget);
  const scope = message.file;
  const actions = actionsOf(message).map((each) => [each.name, messageSchema(each.payload, { scope, use: "request" })]);
  return {
    name: name || message.name,
    description: commentOf(message),
    props: messageSchema(message, { scope, use: "props" }),
    actions: Object.fromEntries(actions),
    backendOnly,
  };
}

/** Throws if its initial value does not fit. */
export function stateFromMessage(message: DescMessage): State {
  const { name, title, scope, modelWrites, initialJson } = getOption(message, state);
  const schema = messageSchema<unknown, object>(message, { scope: message.file, use: "props" });
  const initial = schema["~standard"].validate(JSON.parse(initialJson || "{}")) as StandardSchemaV1.Result<object>;
  if (initial.issues) {
    throw new Error(`its initial value is invalid, so set \`initial_json\`: ${initial.issues[0]?.message}`);
  }
  return defineState({
    name: name || lowerFirst(message.name),
    description: commentOf(message),
    title: title || undefined,
    schema,
    initial: initial.value,
    scope: nameOf(wireStateScopes, scope),
    modelWrites,
  });
}

export function actionsOf(widgetMessage: DescMessage): { name: string; payload: DescMessage }[] {
  return widgetMessage.nestedMessages
    .filter((payload) => hasOption(payload, action))
    .map((payload) => ({ name: getOption(payload, action).name || lowerFirst(payload.name), payload }));
}

export function lowerFirst(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1);
}
