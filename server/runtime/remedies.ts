import type { Control } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type Attachment, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Change } from "../engine/change.js";
import { addNotice } from "../engine/run.js";
import { complaintsOf } from "../models/complaints.js";
import { type Cuts, cutsOf, defaultMaxOutputTokens } from "../models/cuts.js";
import { filesOf, type HistoryItem, tokensOf, unreadIn } from "../models/history.js";
import type { LanguageModel } from "../models/language-model.js";
import { providerErrorOf } from "../models/provider-error.js";
import type { Complaint } from "../models/providers.js";
import type { Job } from "./job.js";
import { findRefused, probe } from "./probes.js";
import { oldItemsOf, shortenFurther, withLongestHalved } from "./shorten.js";
import type { Plan } from "./step-plan.js";

// What is tried when a provider refuses a request's content. A refusal costs nothing and an answer does, so the
// smallest cuts come first. A cut lasts if the provider named its cause. One that is a guess lasts for one step.

type Cause = "outputLimit" | "reasoning" | "file" | "unknown";

interface Try {
  cut: Partial<Cuts>;
  /** If this one is refused too, the prompt is too long. */
  testsLength?: boolean;
}

type Tries = Iterator<Try, void> | AsyncIterator<Try, void>;

/** For each cause that a refusal has given in this step: the try in force, and those that are left. */
export type Remedies = Partial<Record<Cause, Try & { rest: Tries }>>;

/** Every model takes this much. */
const shortPromptTokens = 1_500;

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
  const next = async (cause: Cause): Promise<Plan | undefined> => {
    const rest = plan.remedies[cause]?.rest ?? triesFor[cause](job, plan, status);
    const { value } = await rest.next();
    return value ? { ...plan, remedies: { ...plan.remedies, [cause]: { ...value, rest } } } : undefined;
  };
  const firstOf = async (causes: Cause[]): Promise<Plan | undefined> => {
    for (const cause of causes) {
      const amended = await next(cause);
      if (amended) return amended;
    }
    return undefined;
  };
  if (complaints[0] === "filter") {
    await job.output.commit((change) => withhold(change, plan));
    return undefined;
  }
  if (remedy === "trim") {
    const likelier = await firstOf(likelierThanHistory(plan, complaints, status));
    return likelier ?? (await shortenFurther(job, plan)) ?? firstOf(["outputLimit", "file"]);
  }
  if (remedy !== "strip" && !(status === 500 && (await failsForLength(job, plan)))) return undefined;
  const named = await firstOf(complaints.filter((each) => each !== "filter" && each !== "tooLong"));
  return named ?? (plan.remedies.unknown?.testsLength ? await shortenFurther(job, plan) : undefined) ?? next("unknown");
}

/** Some servers answer a prompt that is too long with a bare 500. One that is down fails a probe as well. */
async function failsForLength(job: Job, plan: Plan): Promise<boolean> {
  if (plan.remedies.unknown) return true;
  return tokensOf(plan.history, plan.cuts) > shortPromptTokens && (await probe(job, plan)) === "taken";
}

/** For the step's end. `wasFiltered` says that a content filter let no answer through. */
export function keepRemedies(change: Change, plan: Plan, wasFiltered: boolean): void {
  const { unknown, file, ...others } = plan.remedies;
  // If a guess was needed as well, nothing shows that leaving files out has helped.
  const named: Remedies = file && !unknown ? { ...others, file } : others;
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
  addNotice(change, { kind: NoticeKind.ATTACHMENT_UNREAD, text, fileNames: names });
}

/** The filter passed all the rest before. Regenerating the turn tries its content again. */
function withhold(change: Change, { history }: Plan): void {
  const ids = [...change.state.control.withheldItemIds, ...unreadIn(history).map(({ item }) => item.id)];
  change.setControl({ withheldItemIds: [...new Set(ids)] });
}

function likelierThanHistory(plan: Plan, complaints: Complaint[], status: number | undefined): Cause[] {
  const tokens = tokensOf(plan.history, plan.cuts);
  if (complaints.includes("outputLimit")) return tokens < defaultMaxOutputTokens ? ["outputLimit"] : [];
  const fileBytes = binariesIn(plan, plan.history).reduce((sum, { size }) => sum + size, 0);
  return status === 413 && fileBytes > tokens * 10 ? ["file"] : [];
}

const triesFor: Record<Cause, (job: Job, plan: Plan, status: number | undefined) => Tries> = {
  outputLimit: (_, plan) => triesOf(withoutOutputLimit(plan)),
  reasoning: (_, plan) => triesOf(withoutReasoning(plan)),
  async *file(job, plan) {
    // The provider may only have failed to process a good file.
    if (binariesIn(plan, plan.history).length > 0) yield { cut: {} };
    yield* withoutFiles(job, plan);
  },
  unknown: guesses,
};

function* triesOf(cuts: Partial<Cuts>[]): Generator<Try, void> {
  for (const cut of cuts) yield { cut };
}

/** With no limit, a provider allows what is left of its window. */
function withoutOutputLimit({ options, cuts }: Plan): Partial<Cuts>[] {
  return "maxOutputTokens" in options || cuts.omitsOutputLimit ? [] : [{ omitsOutputLimit: true }];
}

/**
 * Signatures are bound to the prompt of their day, stored references expire, and one model behind a gateway may refuse
 * another's reasoning.
 */
function withoutReasoning({ history, cuts }: Plan): Partial<Cuts>[] {
  const last = history.findLast(
    ({ item, details }) => details?.providerMetadataJson || item.content.case === "reasoning",
  );
  return last && last.item.id >= cuts.metadataStartId ? [{ metadataStartId: last.item.id + 1 }] : [];
}

/** First the files that are refused by themselves. If that is not enough there are too many, so the oldest go too. */
async function* withoutFiles(job: Job, plan: Plan): AsyncGenerator<Try, void> {
  const all = binariesIn(plan, plan.history);
  if (all.length === 0) return;
  const refused = await findRefused(job, plan, all);
  const others = all.filter((file) => !refused.includes(file));
  for (let count = refused.length > 0 ? 0 : 1; ; count += Math.max(1, count >> 2)) {
    const ids = [...refused, ...others.slice(0, count)].map(({ id }) => id);
    yield { cut: { refusedAttachmentIds: [...plan.cuts.refusedAttachmentIds, ...ids] } };
    if (count >= others.length) return;
  }
}

/** The first costs the prompt nothing, so neither does a refusal that passes. */
async function* guesses(job: Job, plan: Plan, status: number | undefined): AsyncGenerator<Try, void> {
  // A missing model is no matter of length or of words.
  const isMissing = status === 404 || status === 405;
  const [unlimited] = isMissing ? [] : withoutOutputLimit(plan);
  const cuts = [...(isMissing ? [] : withoutUnanswered(job, plan)), ...withoutReasoning(plan)];
  const suspectsFiles = !plan.remedies.file && binariesIn(plan, plan.history).length > 0;
  const shorter = isMissing ? [] : shorterForOneStep(job, plan).map((cut) => ({ ...unlimited, ...cut }));
  if (!unlimited && !suspectsFiles && cuts.length + shorter.length === 0) return;
  yield { cut: { ...unlimited } };
  // The last step was cured by a shorter prompt. That was no passing fault if a few words are taken now, and this is not.
  if (job.state.control.wasShortenedByGuess && shorter.length > 0 && (await probe(job, plan)) === "taken") {
    yield { cut: { ...unlimited }, testsLength: true };
  }
  yield* triesOf(cuts);
  if (suspectsFiles) yield* withoutFiles(job, plan);
  yield* triesOf(shorter);
}

/** An earlier message that got no answer may be the one that is refused. */
function withoutUnanswered(job: Job, plan: Plan): Partial<Cuts>[] {
  const old = oldItemsOf(job, plan);
  const answered = new Set(old.filter(({ item }) => item.stepId > 0).map(({ item }) => item.turnId));
  const unanswered = old.filter(({ item }) => !item.posted && !answered.has(item.turnId)).map(({ item }) => item.id);
  return unanswered.length > 0 ? [{ withheldItemIds: [...plan.cuts.withheldItemIds, ...unanswered] }] : [];
}

/** Without half of the earlier turns, then without all, and then with this turn's longest texts halved as well. */
function shorterForOneStep(job: Job, plan: Plan): Partial<Cuts>[] {
  const old = oldItemsOf(job, plan);
  const turnId = job.state.run?.turnId ?? 0;
  const middle = old.slice(Math.ceil(old.length / 2)).find(({ item }) => item.id === item.turnId)?.item.id;
  const shorter: Partial<Cuts>[] =
    old.length > 0 ? [...new Set([middle ?? turnId, turnId])].map((omittedEndId) => ({ omittedEndId })) : [];
  for (let cuts = withLongestHalved(plan); cuts; cuts = withLongestHalved({ ...plan, cuts })) {
    shorter.push({ omittedEndId: turnId, longestText: cuts.longestText });
  }
  return shorter;
}

/** The images and PDFs of these items that the prompt has before any remedy, each once. */
function binariesIn({ files, cuts }: Plan, items: readonly HistoryItem[]): Attachment[] {
  const attachments = items.filter(({ item }) => !cuts.withheldItemIds.includes(item.id)).flatMap(filesOf);
  return [...new Map(attachments.map((file) => [file.id, file])).values()].filter(
    ({ id, mediaType }) => mediaType !== "text/plain" && files.has(id) && !cuts.refusedAttachmentIds.includes(id),
  );
}
