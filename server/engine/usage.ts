import { create } from "@bufbuild/protobuf";
import type { Entry, StepReport } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Usage, UsageSchema } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Change } from "./change.js";
import { streamedTextOf } from "./items.js";

// A request to the model is noted in the session with its first output. Whoever ends it can then say what it used: the
// step itself, a Stop on another server, or the sweep after a crash.

/** Few enough that estimates err high for most languages. */
export const bytesInToken = 3;

export function noteModelRequest(change: Change, modelRequest: StepReport): void {
  change.setControl({ modelRequest });
}

/** For a request that reports its own usage, or that the provider refused and so did not charge for. */
export function forgetModelRequest(change: Change): void {
  change.setControl({ modelRequest: undefined });
}

/** Reports the request that is under way, if any, by what it has written so far. */
export function giveUpModelRequest(change: Change): void {
  const { control, items } = change.state;
  if (!control.modelRequest) return;
  const written = items.filter(({ stepId }) => stepId === control.modelRequest?.stepId).map(streamedTextOf);
  const outputTokens = Math.ceil(written.reduce((sum, text) => sum + text.length, 0) / bytesInToken);
  change.entry.unfinishedStep = { ...control.modelRequest, outputTokens };
  forgetModelRequest(change);
}

/** For a request that was ended before it had been noted. */
export function reportUnnoted(change: Change, request: StepReport): void {
  if (change.state.identity) change.entry.unfinishedStep = request;
}

/** The request to a model that an entry ends, if any. */
export function reportIn({ step, unfinishedStep, helperCall }: Entry): StepReport | undefined {
  return step ?? unfinishedStep ?? helperCall;
}

export function usageOf(report: StepReport): Usage {
  const { inputTokens, cachedInputTokens, cacheWriteInputTokens, outputTokens, estimated } = report;
  return create(UsageSchema, { inputTokens, cachedInputTokens, cacheWriteInputTokens, outputTokens, estimated });
}
