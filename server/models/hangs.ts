import type { Clock } from "../clock.js";
import type { LanguageModel } from "./language-model.js";

const restMs = 5 * 60_000;

export type Hangs = ReturnType<typeof createHangs>;

/** The models that have hung on this server of late. They are tried last, so that not every step waits for them. */
export function createHangs(clock: Clock) {
  const restEnds = new Map<string, number>();
  // An agent's function may make its models anew at each step, and a list may have one model in two regions.
  const keys = new WeakMap<LanguageModel, string>();
  const isResting = (model: LanguageModel): boolean => (restEnds.get(keys.get(model) ?? "") ?? 0) > clock.now();
  return {
    inOrder<Models extends readonly LanguageModel[]>(models: Models): Models {
      for (const [index, model] of models.entries()) keys.set(model, `${index} ${model.provider} ${model.modelId}`);
      return models.toSorted(
        (a, b) => Number(isResting(a)) - Number(isResting(b)),
      ) as readonly LanguageModel[] as Models;
    },
    note(model: LanguageModel): void {
      for (const [key, end] of restEnds) if (end <= clock.now()) restEnds.delete(key);
      const key = keys.get(model);
      if (key) restEnds.set(key, clock.now() + restMs);
    },
  };
}
