import { type DescMethod, type DescMethodUnary, fromJson, type JsonValue, toJson } from "@bufbuild/protobuf";
import { Code, ConnectError, type Transport } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import type { JsonObject } from "../../sdk/contract/schema.js";
import type { Tool, ToolSpec } from "../../sdk/contract/tool.js";
import { isLeftOut } from "../../sdk/protobuf/behavior.js";
import { isForServer, toolFromMethod } from "../../sdk/protobuf/contracts.js";
import { registryOf, removeFields } from "../../sdk/protobuf/descriptors.js";
import { type BackendTool, type BackendToolContext, ToolFault } from "../agents/agent.js";
import { timeoutOf } from "../agents/check-call.js";

/** A service from protoc-gen-es, or from protoc-gen-sidecall, which keeps its comments as descriptions. */
export interface Service<Method extends string> {
  readonly typeName: string;
  readonly method: Record<Method, unknown>;
}

/** What to say of a method, in place of what its descriptor does. */
export type ServiceToolSpec = Partial<Omit<ToolSpec<JsonObject>, "mode" | "input" | "output" | "requiredOnPage">>;

type HeaderValues = Record<string, string> | Headers;

export interface ServiceToolsOptions<Method extends string> {
  /** Any Connect, gRPC or gRPC-Web transport. */
  transport: Transport;
  /** The unary methods that the model may call. No other is ever offered. */
  methods: readonly Method[] | { [Name in Method]?: ServiceToolSpec };
  /** Mints the user's credentials for one call. The service must still check what that user may do. */
  headers?: (context: BackendToolContext) => HeaderValues | Promise<HeaderValues>;
}

/** With these, the service has looked at the request and said no, in words meant for its caller. */
const refusals = [
  Code.InvalidArgument,
  Code.NotFound,
  Code.AlreadyExists,
  Code.PermissionDenied,
  Code.FailedPrecondition,
  Code.Aborted,
  Code.OutOfRange,
];

/** Any other message may name an internal address. */
const explained = [...refusals, Code.ResourceExhausted];
/** After any other, the method may have run. ResourceExhausted also stands for a response that was too large. */
const neverRan = [...refusals, Code.Unauthenticated, Code.Unimplemented];
/** gRPC's header has room for eight digits. */
const longestDeadlineMs = 99_999_999;

/**
 * Makes methods of a service backend tools. One with NO_SIDE_EFFECTS is read-only, and any other asks first.
 *
 * @example
 * const tools = serviceTools(OrderService, { transport, methods: ["listOrders", "cancelOrder"] });
 */
export function serviceTools<Method extends string>(
  service: Service<Method>,
  { methods, ...options }: ServiceToolsOptions<NoInfer<Method>>,
): BackendTool[] {
  const chosen = Array.isArray(methods) ? methods.map((name) => [name, {}]) : Object.entries(methods);
  return (chosen as [Method, ServiceToolSpec][]).map(([name, spec]) => {
    const method = Object.hasOwn(service.method, name) ? (service.method[name] as DescMethod) : undefined;
    const subject = `${service.typeName} method ${JSON.stringify(name)}`;
    if (!method) throw new Error(`${subject} does not exist. It has: ${Object.keys(service.method).join(", ")}.`);
    if (!isForServer(method)) throw new Error(`${subject} streams, or is annotated as a tool for the page.`);
    // The response is not validated: by then the call has had its effect, and the model should hear of it.
    const tool = { ...toolFromMethod(method), ...spec, mode: "backend", output: undefined } as BackendTool;
    return { ...tool, run: (input, context) => call(method as DescMethodUnary, tool, options, input, context) };
  });
}

async function call(
  method: DescMethodUnary,
  tool: Tool,
  { transport, headers }: Omit<ServiceToolsOptions<string>, "methods">,
  input: unknown,
  context: BackendToolContext,
): Promise<JsonValue> {
  const registry = registryOf(method.parent.file);
  const request = fromJson(method.input, input as JsonValue, { registry });
  const credentials = new Headers(await headers?.(context));
  if (tool.deferred) {
    credentials.set("Sidecall-Session-Id", context.sessionId);
    credentials.set("Sidecall-Call-Id", context.callId);
  }
  context.signal.throwIfAborted();
  // The tool's own time began first, so that is what ends the call here. This ends it there, if no cancellation arrives.
  const timeoutMs = Math.min(Math.ceil(timeoutOf(tool)), longestDeadlineMs);
  const { message } = await transport.unary(method, context.signal, timeoutMs, credentials, request).catch((error) => {
    throw toolErrorFrom(ConnectError.from(error), tool);
  });
  try {
    const json = toJson(method.output, message, { registry, alwaysEmitImplicit: true });
    removeFields(
      method.output,
      json,
      registry,
      (field) => field.proto.options?.debugRedact || isLeftOut(field, "response"),
    );
    return json;
  } catch (cause) {
    throw new ToolFault("The call succeeded, but its response could not be read.", { cause });
  }
}

function toolErrorFrom(cause: ConnectError, { effect }: Tool): ToolFault {
  const code = codeToString(cause.code);
  const outcomeUnknown = effect !== "read-only" && !neverRan.includes(cause.code);
  if (explained.includes(cause.code)) return new ToolFault(`${code}: ${cause.rawMessage}`, { outcomeUnknown });
  return new ToolFault(`The service failed with ${code}.`, { cause, outcomeUnknown });
}
