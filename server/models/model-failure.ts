import { create } from "@bufbuild/protobuf";
import { type ModelFailure, ModelFailureSchema } from "../../gen/ts/sidecall/admin/v1/record_pb.js";
import { failureOf } from "./failure.js";
import { providerErrorOf } from "./provider-error.js";

const wordsLength = 500;

/** What operators may read of a failure. An error from the app's own code may hold anything, so it stays in the log. */
export function modelFailureOf(stepId: number, modelId: string, error: unknown, now: number): ModelFailure {
  const { status, said } = providerErrorOf(error, now);
  // A provider that refuses a key may quote it.
  const isSafe = status !== undefined && status !== 401 && status !== 403 && !/api.?key/i.test(said);
  return create(ModelFailureSchema, {
    stepId,
    modelId,
    message: failureOf(error, now).message,
    status: Number(status) >>> 0,
    providerMessage: isSafe ? said.slice(0, wordsLength).toWellFormed() : "",
  });
}
