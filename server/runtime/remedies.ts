import type { Control } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Attachment, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Change } from "../engine/change.js";
import { addNotice } from "../engine/run.js";
import { complaintsOf } from "../models/complaints.js";
import { type Cuts, cutsOf, defaultMaxOutputTokens } from "../models/cuts.js";
import { attachmentsOf, type HistoryItem, tokensOf, unreadIn } from "../models/history.js";
import type { LanguageModel } from "../models/language-model.js";
import { providerErrorOf } from "../models/provider-error.js";
import type { Complaint } from "../models/providers.js";
import type { Job } from "./job.js";
import { oldItemsOf, shortenFurther, withLongestHalved } from "./shorten.js";
import type { Plan } from "./step-plan.js";

// What is tried when a provider refuses a request's content. A refusal costs nothing and an answer does, so the
// smallest cuts come first. A cut lasts if the provider named its cause. One that is a guess lasts for one step.

type Cause = "outputLimit" | "reasoning" | "file" | "unknown";

/** For each cause that a refusal has given in this step: the cut in force, and how many have been tried. */
export type Remedies = Partial<Record<Cause, { cut: Partial<Cuts>; tried: number }>>;

/** Each sends the files again. */
const maxFileTries = 12;

const keyOf = ({ provider, modelId }: LanguageModel): string => `${provider} ${modelId}`;

/** What one model cannot take, another may. */
export function storedCutsFor(control: Control, model: LanguageModel): Cuts {
  const { metadataStartId, excerptEndId, withheldItemIds } = control;
  return cutsOf(control.refusingModel === keyOf(model) ? control : { metadataStartId, excerptEndId, withheldItemIds });
}

/** For a fallback, which starts with no remedies. */
export function withModel({ state }: Job, plan: Plan, model: LanguageModel): Plan {
  if (model === plan.model) return plan;
  const cuts = { ...storedCutsFor(state.control, model), excerptEndId: plan.cuts.excerptEndId };
  return { ...plan, model, cuts, remedies: {} };
}

export function cutsInForce({ cuts, remedies }: Pick<Plan, "cuts" | "remedies">): Cuts {
  return Object.assign({}, cuts, ...Object.values(remedies).map(({ cut }) => cut));
}

/** A plan with less for the provider to object to, or undefined if there is none. `remedy` is the failure's. */
export async function amend(job: Job, plan: Plan, error: unknown, remedy?: string): Promise<Plan | undefined> {
  const complaints = complaintsOf(error);
  const { status } = providerErrorOf(error, 0);
  const next = (cause: Cause): Plan | undefined => {
    const tried = plan.remedies[cause]?.tried ?? 0;
    const cut = (cause === "unknown" ? guesses(job, plan, status) : cutsFor[cause](plan))[tried];
    return cut && { ...plan, remedies: { ...plan.remedies, [cause]: { cut, tried: tried + 1 } } };
  };
  if (complaints[0] === "filter") {
    await job.output.commit((change) => withhold(change, plan));
    return undefined;
  }
  if (remedy === "trim") {
    const likeliest = likelierThanHistory(plan, complaints, status);
    return (likeliest && next(likeliest)) ?? (await shortenFurther(job, plan)) ?? next("outputLimit") ?? next("file");
  }
  if (remedy !== "strip") return undefined;
  const named = complaints.flatMap((each) => (each === "filter" || each === "tooLong" ? [] : (next(each) ?? [])));
  // The same guess has been needed twice running, so the cause is no passing one.
  const isTooLong = job.state.control.wasShortenedByGuess && plan.remedies.unknown?.tried === 1;
  return named[0] ?? (isTooLong ? await shortenFurther(job, plan) : undefined) ?? next("unknown");
}

/** For the step's end. `wasFiltered` says that a content filter let no answer through. */
export function keepRemedies(change: Change, plan: Plan, wasFiltered: boolean): void {
  const { unknown, ...named } = plan.remedies;
  const { omittedEndId, ...lasting } = cutsInForce({ ...plan, remedies: named });
  change.setControl({
    ...lasting,
    withheldItemIds: lasting.withheldItemIds.filter((id) => id >= (plan.recap?.endId ?? 0)),
    refusingModel:
      lasting.omitsOutputLimit || lasting.longestText || lasting.refusedAttachmentIds.length > 0
        ? keyOf(plan.model)
        : "",
    wasShortenedByGuess: Boolean(unknown?.cut.omittedEndId),
  });
  if (wasFiltered) withhold(change, plan);
  const { refusedAttachmentIds } = cutsInForce(plan);
  // A guess is made again at each step, and is worth a notice only at the first.
  const unread = binariesIn(plan, named.file ? plan.history : unreadIn(plan.history));
  const names = unread.filter(({ id }) => refusedAttachmentIds.includes(id)).map(({ name }) => name);
  if (names.length === 0) return;
  const text = `The model cannot read ${names.join(", ")}, so it answered without.`;
  addNotice(change, { kind: NoticeKind.ATTACHMENT_UNREAD, text });
}

/** The filter passed all the rest before. Regenerating the turn tries its content again. */
function withhold(change: Change, { history }: Plan): void {
  const ids = [...change.state.control.withheldItemIds, ...unreadIn(history).map(({ item }) => item.id)];
  change.setControl({ withheldItemIds: [...new Set(ids)] });
}

function likelierThanHistory(plan: Plan, complaints: Complaint[], status: number | undefined): Cause | undefined {
  const tokens = tokensOf(plan.history, plan.cuts);
  if (complaints.includes("outputLimit")) return tokens < defaultMaxOutputTokens ? "outputLimit" : undefined;
  const fileBytes = binariesIn(plan, plan.history).reduce((sum, { size }) => sum + size, 0);
  return status === 413 && fileBytes > tokens * 10 ? "file" : undefined;
}

const cutsFor: Record<Exclude<Cause, "unknown">, (plan: Plan) => Partial<Cuts>[]> = {
  // With no limit, a provider allows what is left of its window.
  outputLimit: ({ options, cuts }) =>
    "maxOutputTokens" in options || cuts.omitsOutputLimit ? [] : [{ omitsOutputLimit: true }],
  // Signatures are bound to the prompt of their day, stored references expire, and one model behind a gateway may
  // refuse another's reasoning.
  reasoning({ history, cuts }) {
    const last = history.findLast(
      ({ item, details }) => details?.providerMetadataJson || item.content.case === "reasoning",
    );
    return last && last.item.id >= cuts.metadataStartId ? [{ metadataStartId: last.item.id + 1 }] : [];
  },
  file(plan) {
    const all = binariesIn(plan, plan.history);
    const unread = binariesIn(plan, unreadIn(plan.history));
    // A file that no step has read is the likeliest cause, and more models take images than PDFs.
    const rank = (file: Attachment): number => 2 * Number(unread.includes(file)) + Number(isPdf(file));
    const suspects = all
      .toReversed()
      .sort((a, b) => rank(b) - rank(a))
      .slice(0, maxFileTries);
    const pairs = suspects.flatMap((first, index) => suspects.slice(0, index).map((second) => [first, second]));
    const few = [...suspects.map((file) => [file]), ...pairs].slice(0, maxFileTries);
    const groups = [...few, all.filter(isPdf), unread, all].map((files) =>
      files
        .map(({ id }) => id)
        .sort()
        .join(),
    );
    return [...new Set(groups)]
      .filter(Boolean)
      .map((ids) => ({ refusedAttachmentIds: [...plan.cuts.refusedAttachmentIds, ...ids.split(",")] }));
  },
};

/** The first costs the prompt nothing, so neither does a refusal that passes. */
function guesses(job: Job, plan: Plan, status: number | undefined): Partial<Cuts>[] {
  const content = [...cutsFor.reasoning(plan), ...(plan.remedies.file ? [] : cutsFor.file(plan))];
  // A missing model is no matter of length or of words.
  if (status === 404 || status === 405) return content.length > 0 ? [{}, ...content] : [];
  const [unlimited] = cutsFor.outputLimit(plan);
  const old = oldItemsOf(job, plan);
  const answered = new Set(old.filter(({ item }) => item.stepId > 0).map(({ item }) => item.turnId));
  const unanswered = old.filter(({ item }) => !item.posted && !answered.has(item.turnId)).map(({ item }) => item.id);
  const turnId = job.state.run?.turnId ?? 0;
  const middle = old.slice(Math.ceil(old.length / 2)).find(({ item }) => item.id === item.turnId)?.item.id;
  const shorter: Partial<Cuts>[] =
    old.length > 0 ? [...new Set([middle ?? turnId, turnId])].map((omittedEndId) => ({ omittedEndId })) : [];
  for (let cuts = withLongestHalved(plan); cuts; cuts = withLongestHalved({ ...plan, cuts })) {
    shorter.push({ omittedEndId: turnId, longestText: cuts.longestText });
  }
  const lossy = [
    ...(unanswered.length > 0 ? [{ withheldItemIds: [...plan.cuts.withheldItemIds, ...unanswered] }] : []),
    ...content,
    ...shorter.map((cut) => ({ ...unlimited, ...cut })),
  ];
  return unlimited || lossy.length > 0 ? [{ ...unlimited }, ...lossy] : [];
}

/** The images and PDFs of these items that the prompt has before any remedy, each once. */
function binariesIn({ files, cuts }: Plan, items: readonly HistoryItem[]): Attachment[] {
  const attachments = items.flatMap(({ item }) => attachmentsOf(item));
  return [...new Map(attachments.map((file) => [file.id, file])).values()].filter(
    ({ id, mediaType }) => mediaType !== "text/plain" && files.has(id) && !cuts.refusedAttachmentIds.includes(id),
  );
}

function isPdf({ mediaType }: Attachment): boolean {
  return mediaType === "application/pdf";
}
