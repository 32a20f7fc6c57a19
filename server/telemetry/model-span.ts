import { type Attributes, type Context, context, SpanKind, type Tracer, trace } from "@opentelemetry/api";
import type { FinishPart } from "../models/language-model.js";
import type { ModelRequest } from "../runtime/observer.js";
import type { Instruments } from "./instruments.js";
import { markFailed } from "./run-spans.js";

/** The conventions' names, where the AI SDK's differ. */
const providerNames: [RegExp, string][] = [
  [/^google\.vertex|^vertex/, "gcp.vertex_ai"],
  [/^google/, "gcp.gemini"],
  [/^amazon-bedrock|^bedrock/, "aws.bedrock"],
  [/^azure/, "azure.ai.openai"],
  [/^mistral/, "mistral_ai"],
  [/^xai/, "x_ai"],
];

/** The AI SDK adds the API to the name, as in "openai.responses". */
export function providerNameOf(provider: string): string {
  return providerNames.find(([pattern]) => pattern.test(provider))?.[1] ?? provider.replace(/\..*/, "");
}

/** Sends one request to the model inside a span, which is also the parent of the provider's HTTP span. */
export async function traceModelRequest(
  { tracer, instruments, parent }: { tracer: Tracer; instruments: Instruments; parent: Context },
  { state, model, options, purpose, signal }: ModelRequest,
  send: (onFirstOutput: () => void) => Promise<FinishPart>,
): Promise<FinishPart> {
  const labels: Attributes = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": providerNameOf(model.provider),
    "gen_ai.request.model": model.modelId,
  };
  const attributes = {
    ...labels,
    "gen_ai.conversation.id": state.id,
    "gen_ai.request.stream": true,
    "gen_ai.request.max_tokens": options.maxOutputTokens,
    "gen_ai.request.temperature": options.temperature,
    "gen_ai.request.top_p": options.topP,
    "sidecall.helper.purpose": purpose,
    "sidecall.step.id": state.control.lastStepId,
  };
  const span = tracer.startSpan(`chat ${model.modelId}`, { kind: SpanKind.CLIENT, attributes }, parent);
  const start = performance.now();
  const seconds = (): number => (performance.now() - start) / 1_000;
  const onFirstOutput = (): void => {
    span.setAttribute("gen_ai.response.time_to_first_chunk", seconds());
    instruments.firstOutput.record(seconds(), labels);
  };
  try {
    const finish = await context.with(trace.setSpan(parent, span), () => send(onFirstOutput));
    span.setAttributes({
      "gen_ai.response.id": finish.response?.id,
      "gen_ai.response.model": finish.response?.modelId,
      "gen_ai.response.finish_reasons": [finish.finishReason.unified],
      "gen_ai.usage.cache_read.input_tokens": finish.usage?.inputTokens?.cacheRead,
      "gen_ai.usage.cache_write.input_tokens": finish.usage?.inputTokens?.cacheWrite,
      "gen_ai.usage.reasoning.output_tokens": finish.usage?.outputTokens?.reasoning,
    });
    for (const type of ["input", "output"] as const) {
      const tokens = finish.usage?.[`${type}Tokens`]?.total;
      if (typeof tokens !== "number") continue;
      span.setAttribute(`gen_ai.usage.${type}_tokens`, tokens);
      instruments.tokens.record(tokens, { ...labels, "gen_ai.token.type": type });
    }
    instruments.requestDuration.record(seconds(), labels);
    return finish;
  } catch (error) {
    if (signal.aborted) span.setAttribute("sidecall.step.abandoned", true);
    else instruments.requestDuration.record(seconds(), { ...labels, ...markFailed(span, errorTypeOf(error)) });
    throw error;
  } finally {
    span.end();
  }
}

/** Never the message, which may quote the prompt. */
function errorTypeOf(error: unknown): string {
  const { statusCode } = Object(error) as { statusCode?: unknown };
  return typeof statusCode === "number"
    ? String(statusCode)
    : error instanceof Error
      ? error.constructor.name
      : "_OTHER";
}
