import * as limits from "../../sdk/contract/limits.js";
import { excess } from "../../sdk/contract/text-size.js";
import type { Progress } from "../agents/agent.js";
import type { Timer } from "../clock.js";
import { InvalidValue } from "../refusal.js";
import type { Job } from "./job.js";

/** A tool may report each row of a million, and each report that is stored is an entry of the log. */
const restMs = 250;

export function progressOf({ share, text = "" }: Progress): Progress {
  if (share !== undefined && !(share >= 0 && share <= 1)) throw new InvalidValue("share must be a number from 0 to 1");
  const problem = excess("text", text, limits.nameBytes);
  if (problem) throw new InvalidValue(problem);
  return { share, text: text.toWellFormed() };
}

/** The `ctx.progress` of one backend call. It stores a report at once, and then the latest of each quarter second. */
export function createProgress({ output, clock, report }: Job, itemId: number): (progress: Progress) => void {
  let unstored: Progress | undefined;
  let rest: Timer | undefined;
  let hasComplained = false;

  function store(): void {
    const value = unstored;
    unstored = undefined;
    rest = value && clock.after(restMs, store).unref();
    if (value) output.write((change) => change.emit({ case: "progress", value }, itemId));
  }

  return (progress) => {
    try {
      unstored = progressOf(progress);
    } catch (error) {
      // Work must not fail over how it is shown, as when it divides by a total of 0.
      if (!hasComplained) report("A tool's progress was not shown", error);
      hasComplained = true;
    }
    if (!rest) store();
  };
}
