import type { Meter } from "@opentelemetry/api";

export type Instruments = ReturnType<typeof createInstruments>;

/** The names, units and buckets are those of the GenAI conventions, but for Sidecall's own count of streams. */
export function createInstruments(meter: Meter) {
  const buckets = (first: number, factor: number) => ({
    explicitBucketBoundaries: Array.from({ length: 14 }, (_, index) => first * factor ** index),
  });
  const seconds = (name: string, description: string) =>
    meter.createHistogram(name, { description, unit: "s", advice: buckets(0.01, 2) });
  return {
    firstOutput: seconds("gen_ai.client.operation.time_to_first_chunk", "From a request to the model's first output"),
    requestDuration: seconds("gen_ai.client.operation.duration", "How long a request to the model took"),
    toolDuration: seconds("gen_ai.execute_tool.duration", "How long a tool call took"),
    tokens: meter.createHistogram("gen_ai.client.token.usage", {
      description: "Tokens read and written by a request to the model",
      unit: "{token}",
      advice: buckets(1, 4),
    }),
    streams: meter.createUpDownCounter("sidecall.streams.open", {
      description: "Streams, polls and waiting commands that are following a session",
      unit: "{stream}",
    }),
  };
}
