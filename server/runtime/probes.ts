import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { LimitReached } from "../access/limiter.js";
import { complaintsOf } from "../models/complaints.js";
import { failureOf } from "../models/failure.js";
import { binaryPart } from "../models/user-parts.js";
import { askHelper } from "./helper-call.js";
import type { Job } from "./job.js";
import type { Plan } from "./step-plan.js";

// Small requests that find out what a provider refuses. The step itself cannot: it ends with the first prompt that is taken.

/** Enough to tell each of 17 files from the rest. */
const maxProbes = 32;

/** Sends the plan's model a few words and these files. It has "failed" if that shows nothing, as after a rate limit. */
export async function probe(
  job: Job,
  plan: Plan,
  attachments: readonly Attachment[] = [],
): Promise<"taken" | "refused" | "failed"> {
  const { model, options } = plan;
  const { provider, modelId, specificationVersion: spec } = model;
  const files = attachments.flatMap((file, index) => {
    const data = plan.files.get(file.id);
    return data ? binaryPart(file, data, `${index}`, { provider, modelId, spec }) : [];
  });
  try {
    // OpenAI takes no lower limit.
    const call = { purpose: "probe", instructions: "Answer OK.", text: "Is this readable?", maxOutputTokens: 16 };
    await askHelper(job, { ...call, model, options, files });
    return "taken";
  } catch (error) {
    if (job.signal.aborted || error instanceof LimitReached) throw error;
    const { remedy } = failureOf(error, job.clock.now());
    return remedy === "strip" || remedy === "trim" || complaintsOf(error)[0] === "filter" ? "refused" : "failed";
  }
}

/** Of files that were refused together, those that are refused by themselves. It halves each group that is refused. */
export async function findRefused(job: Job, plan: Plan, files: readonly Attachment[]): Promise<Attachment[]> {
  const found: Attachment[] = [];
  const suspects = [files];
  let probes = 0;
  for (let group = suspects.shift(); group; group = suspects.shift()) {
    if (group.length === 1 || probes >= maxProbes) found.push(...group);
    else {
      for (const half of [group.slice(0, group.length >> 1), group.slice(group.length >> 1)]) {
        probes++;
        if ((await probe(job, plan, half)) === "refused") suspects.push(half);
      }
    }
  }
  return found;
}
