import type { PageChange } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import type { CallPolicy, StepReport } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { type ApprovalTerms, Decider, type Grant } from "../../gen/ts/sidecall/v1/approval_pb.js";
import { ItemState, type NoticeCause, NoticeKind } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import { type Manifest, type ToolCall, ToolCallState, ToolEffect, ToolMode } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { approvalNow, updateCall, waiting } from "./calls.js";
import type { Change } from "./change.js";
import { startAhead } from "./claims.js";
import { coveringGrant, termsIn } from "./grants.js";
import { addNotice, advance, completeRun, setRun, takeQueue } from "./run.js";
import { stepLeaseId } from "./state.js";
import { forgetModelRequest, usageOf } from "./usage.js";

/** What the server made of a call or a widget that the model wrote. */
export type Verdict =
  | { error: string }
  | {
      json: string;
      asks?: boolean;
      policy?: CallPolicy;
      summary?: string;
      terms?: ApprovalTerms;
      userGrants?: Grant[];
    };

interface StepPart {
  itemId: number;
  providerMetadataJson: string;
  providerCallId: string;
  /** Present for calls and widgets. */
  verdict?: Verdict;
}

export interface StepEnd {
  provider: string;
  modelId?: string;
  parts: StepPart[];
  /** Whether another step follows. By default one does if there are calls to answer. */
  goesOn?: boolean;
  /** Why the answer stops short, if it does. */
  cut?: { text: string; cause?: NoticeCause };
  report?: StepReport;
  /** What the step was told about the page. */
  pageChange?: PageChange;
  /** The page as the model saw it, which may have moved on since. */
  manifest?: Manifest;
}

/** Ends the step in progress. Only now can its calls run, so a step that is repeated never repeats an effect. */
export function finishStep(change: Change, end: StepEnd): void {
  const { provider, modelId = "", parts, goesOn = parts.some((part) => part.verdict), cut, report, manifest } = end;
  const first = change.state.items.find(({ stepId }) => stepId === change.state.control.lastStepId);
  if (first && end.pageChange) change.setDetails(first.id, { pageChange: end.pageChange });
  for (const { itemId, providerMetadataJson, providerCallId, verdict } of parts) {
    change.setDetails(itemId, { provider, modelId, providerMetadataJson, providerCallId });
    const item = change.item(itemId);
    if (verdict && item.content.case === "widget") endWidget(change, itemId, verdict);
    else if (verdict) admitCall(change, itemId, verdict, manifest);
    else if (item.state === ItemState.STREAMING) change.end(itemId, ItemState.COMPLETE);
  }
  change.release(stepLeaseId);
  change.setControl({ stepsInRun: change.state.control.stepsInRun + 1 });
  forgetModelRequest(change);
  if (report) {
    change.entry.step = report;
    addUsage(change, report);
  }
  if (goesOn) {
    if (takeQueue(change)) return;
    startAhead(change);
    advance(change);
    return;
  }
  if (cut) addNotice(change, { kind: NoticeKind.ANSWER_CUT, ...cut });
  completeRun(change);
}

/** Ends a helper call that was noted as a request to the model. */
export function finishHelperCall(change: Change, report: StepReport): void {
  forgetModelRequest(change);
  change.entry.helperCall = report;
  addUsage(change, report);
}

function addUsage(change: Change, report: StepReport): void {
  setRun(change, { usage: [...(change.state.run?.usage ?? []), usageOf(report)] });
}

export function endWidget(change: Change, itemId: number, verdict: Verdict): void {
  const item = change.item(itemId);
  if (item.content.case !== "widget") return;
  const failed = "error" in verdict;
  const fields = failed ? { propsJson: "{}", errorMessage: verdict.error } : { propsJson: verdict.json };
  const value = { ...item.content.value, ...fields, patches: [] };
  change.put({ ...item, state: failed ? ItemState.FAILED : ItemState.COMPLETE, content: { case: "widget", value } });
}

function admitCall(change: Change, itemId: number, verdict: Verdict, manifest: Manifest | undefined): void {
  const { content } = change.item(itemId);
  if (content.case !== "toolCall") return;
  if ("error" in verdict) {
    updateCall(change, itemId, { state: ToolCallState.FAILED, reason: verdict.error }, ItemState.FAILED);
    return;
  }
  change.setDetails(itemId, { policy: verdict.policy });
  const { json: inputJson, summary = "", asks, userGrants = [] } = verdict;
  const terms = termsIn(change.state, verdict.terms);
  const grantId = coveringGrant(change.state, { name: content.value.name, terms }, userGrants)?.id;
  const approval = grantId ? approvalNow(change, { approved: true, decider: Decider.GRANT, grantId }) : undefined;
  const state = asks && !approval ? ToolCallState.AWAITING_APPROVAL : ToolCallState.REQUESTED;
  const fields = { ...waiting(change, itemId, content.value.mode, state), inputJson, summary, terms, approval };
  updateCall(change, itemId, { ...fields, ...placeOf(content.value, manifest) }, ItemState.COMPLETE);
}

/** Where a call was meant to run. Clients hold it to that, since only they know where they are. */
function placeOf({ name, mode, effect }: ToolCall, manifest: Manifest | undefined): Partial<ToolCall> {
  if (mode !== ToolMode.FRONTEND || !manifest) return {};
  const scope = manifest.tools.find((tool) => tool.name === name)?.scope;
  if (scope) return { scope };
  return effect === ToolEffect.READ_ONLY ? {} : { location: manifest.location };
}
