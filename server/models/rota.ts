import type { Failure } from "./failure.js";
import type { LanguageModel } from "./language-model.js";

const maxRetries = 2;
const longestRetryMs = 30_000;

/** Whose turn it is to take one step. Each model is tried before any is waited for. */
export function createRota(models: readonly LanguageModel[]) {
  let waiting = models.map((model) => ({ model, retries: 0, readyTime: 0 }));
  return {
    /** Notes that the current model has failed. Gives the next to try, or undefined if that would not help. */
    after(failure: Failure, now: number): { model: LanguageModel; waitMs: number } | undefined {
      const [failed, ...others] = waiting;
      if (!failed || !(failure.isDown || failure.remedy === "retry")) return undefined;
      const { remedy, retryAfterMs = 500 * 2 ** failed.retries } = failure;
      if (remedy === "retry" && failed.retries < maxRetries && retryAfterMs <= longestRetryMs) {
        others.push({ ...failed, retries: failed.retries + 1, readyTime: now + retryAfterMs });
      }
      const [next] = others.sort((a, b) => a.readyTime - b.readyTime);
      if (!next) return undefined;
      waiting = others;
      return { model: next.model, waitMs: Math.max(0, next.readyTime - now) };
    },
  };
}
