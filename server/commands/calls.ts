import { create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { Decider } from "../../gen/ts/sidecall/v1/approval_pb.js";
import type { Turn } from "../../gen/ts/sidecall/v1/session_pb.js";
import type {
  ClaimToolCallRequest,
  DecideApprovalRequest,
  ReleaseToolCallRequest,
  ReserveToolCallRequest,
  SubmitToolResultRequest,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import {
  CancelCause,
  type ToolCall,
  ToolCallState,
  ToolMode,
  ToolResultSchema,
} from "../../gen/ts/sidecall/v1/tool_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import type { Tool, User } from "../../sdk/contract/tool.js";
import { wireModes } from "../../sdk/contract/wire-names.js";
import { callOf, waitsForPage } from "../../sdk/timeline/calls.js";
import { ownedSession } from "../access/identity.js";
import { screenReason, screenSettlement } from "../access/screening.js";
import { whyStale } from "../agents/check-call.js";
import { validate, validateJson, validateResult } from "../agents/validate.js";
import { resetUnpromptedRuns } from "../engine/background.js";
import {
  abandon,
  checkAnswerable,
  denial,
  hasStarted,
  itemIdOf,
  type OpenCall,
  openCalls,
  postponement,
  recordDecision,
  refusal,
  type Settlement,
  settle,
} from "../engine/calls.js";
import type { Change } from "../engine/change.js";
import { claim, releaseClaim, reserve, startApproved } from "../engine/claims.js";
import { advance } from "../engine/run.js";
import { detailsOf, leaseOf, type SessionState } from "../engine/state.js";
import { InvalidValue, Refusal } from "../refusal.js";
import { findItem } from "../runtime/reads.js";
import { checkId, checkSize, quoted, required } from "./checks.js";
import { type CallRequest, originalOf, passToChild } from "./children.js";
import { type Caller, type CommandScope, type Runtime, runCommand } from "./command.js";
import { checkConsent } from "./consent.js";

// The commands that move one call on.

/** What the agent asks of a call now. Undefined if the user no longer has the tool. */
type Contract =
  | (Pick<Tool, "output" | "showResult"> & { isForm?: boolean; tool?: Tool; whyStale?(): Promise<string | undefined> })
  | undefined;

interface CallScope extends Pick<CommandScope, "screen"> {
  name: string;
  state: SessionState;
  call: ToolCall;
  findTool(): Promise<Contract>;
}

type PrepareCall = (scope: CallScope) => Promise<(change: Change, open: OpenCall) => unknown>;

const toolLost = "The user no longer has this tool.";

export function claimToolCall(runtime: Runtime, caller: Caller, request: ClaimToolCallRequest) {
  return onCall(runtime, caller, request, async (scope) => {
    checkClaimId(request.claimId);
    const problem = await whyNotStart(scope);
    return (change, open) => {
      if (!problem || !waitsForPage(open.call)) return claim(change, open, request.claimId);
      abandon(change, open.id, ToolCallState.FAILED, problem);
      return new Refusal(problem, Code.FailedPrecondition);
    };
  });
}

export function reserveToolCall(runtime: Runtime, caller: Caller, request: ReserveToolCallRequest) {
  return onCall(runtime, caller, request, async (scope) => {
    checkClaimId(request.claimId);
    const problem = await whyNotStart(scope);
    // The claim that the client makes next will settle such a call, and say why.
    return problem ? () => {} : (change, open) => reserve(change, open, request.claimId);
  });
}

export function releaseToolCall(runtime: Runtime, caller: Caller, request: ReleaseToolCallRequest) {
  return onCall(runtime, caller, request, async () => {
    checkClaimId(request.claimId);
    return (change, open) => releaseClaim(change, open, request.claimId);
  });
}

export function submitToolResult(runtime: Runtime, caller: Caller, request: SubmitToolResultRequest) {
  return onCall(runtime, caller, request, async ({ findTool, screen, name }) => {
    const tool = await findTool();
    const settlement = await screenSettlement(screen, name, await settlementOf(request, tool, caller.user));
    return (change, open) => {
      checkAnswerable(change, open, request.claimId);
      if (open.call.mode === ToolMode.HUMAN) resetUnpromptedRuns(change);
      const { state, reason = "" } = settlement;
      // Under a claim the tool has run, and the model must be told so whatever the user has now.
      const stands = tool && (state === ToolCallState.SUCCEEDED || !hasStarted(change, open.id));
      if (leaseOf(change.state, open.id) || stands) settle(change, open.id, settlement);
      else abandon(change, open.id, tool ? state : ToolCallState.FAILED, tool ? reason : toolLost);
    };
  });
}

export function decideApproval(runtime: Runtime, caller: Caller, request: DecideApprovalRequest) {
  return onCall(runtime, caller, request, async (scope) => {
    const { approved, claimId, location } = request;
    required("approved", approved !== undefined);
    checkSize("reason", request.reason, limits.reasonBytes);
    checkId("claim_id", claimId);
    checkId("location", location);
    const { state, call, screen } = scope;
    const hasTerms = Boolean(request.inputJson || request.remember);
    if (hasTerms && !approved) throw new InvalidValue("input_json and remember go only with an approval");
    const reason = await screenReason(screen, scope.name, request.reason);
    // `recordDecision` refuses a call that is decided already. One that is still being written has no input to edit yet.
    if (hasTerms && call.state === ToolCallState.PREPARING) throw refusal(call, "is not awaiting approval");
    const { user } = caller;
    const consent =
      hasTerms &&
      !call.approval &&
      (await checkConsent(request, {
        state,
        call,
        tool: (await scope.findTool())?.tool,
        user,
        screen,
        store: runtime.store,
      }));
    const decider = user.trusted ? Decider.BACKEND : Decider.USER;
    const starts = approved && claimId && !(await whyNotStart(scope));
    return (change, open) => {
      recordDecision(change, open, { approved: approved === true, reason, location, decider, ...consent });
      resetUnpromptedRuns(change);
      if (starts) startApproved(change, open.id, claimId);
    };
  });
}

function checkClaimId(claimId: string): void {
  required("claim_id", claimId);
  checkId("claim_id", claimId);
}

/** The call may have waited through a deploy, or a change in what the user may do. */
async function whyNotStart({ findTool }: CallScope): Promise<string | undefined> {
  const tool = await findTool();
  return tool ? tool.whyStale?.() : toolLost;
}

export async function onCall(
  runtime: Runtime,
  caller: Caller,
  request: CallRequest & { sessionId: string },
  prepare: PrepareCall,
) {
  return onCallIn(
    runtime,
    caller,
    await ownedSession(runtime.journal, request.sessionId, caller.user),
    request,
    prepare,
  );
}

async function onCallIn(
  runtime: Runtime,
  caller: Caller,
  state: SessionState,
  request: CallRequest,
  prepare: PrepareCall,
): Promise<{ cursor: number; turn?: Turn }> {
  const { callId, clientId } = request;
  const original = await originalOf(runtime, state, callId);
  if (original) {
    return passToChild(runtime, caller, state, request, original, (...passed) => onCallIn(runtime, ...passed, prepare));
  }
  return runCommand(runtime, caller, state, request, async (scope: CommandScope) => {
    required("call_id", callId);
    const item = await findItem(runtime.journal, state, itemIdOf(callId));
    if (!item || callOf(item)?.callId !== callId)
      throw new InvalidValue(`call_id ${quoted(callId)} names no call in this session`);
    const { id, call } = openCall(state, callId);
    const findTool = async (): Promise<Contract> => {
      if (call.form) return { output: JSON.parse(call.form.schemaJson), isForm: true };
      // The latest manifest may be another tab's, so it says nothing about a call that is already made.
      const policy = detailsOf(state, id)?.policy;
      if (policy?.declaredByPage) return scope.agent?.pageTools ? {} : undefined;
      const tool = (await scope.toolbox(undefined)).find(call.name);
      if (!tool || wireModes[tool.mode] !== call.mode) return undefined;
      // Only a call that the model has finished has a policy, or an input that parses.
      return {
        tool,
        output: tool.output,
        showResult: tool.showResult,
        whyStale: policy && (() => whyStale(tool, call.inputJson, caller.user, policy)),
      };
    };
    const act = await prepare({ findTool, screen: scope.screen, name: call.name, state, call });
    return (change) => {
      const result = act(change, openCall(change.state, callId));
      advance(change, clientId);
      return result;
    };
  });
}

function openCall(state: SessionState, callId: string): OpenCall {
  const open = openCalls(state).find(({ call }) => call.callId === callId);
  if (!open) throw new Refusal(`call_id ${callId} is already settled`, Code.AlreadyExists);
  return open;
}

export async function settlementOf(
  { outcome, reason }: Pick<SubmitToolResultRequest, "outcome" | "reason">,
  tool: Contract,
  user: User,
): Promise<Settlement> {
  checkSize("reason", reason, limits.reasonBytes);
  switch (outcome.case) {
    case "text":
      checkSize("text", outcome.value, limits.resultBytes);
      if (tool?.output) await validate("text", tool.output, JSON.stringify(outcome.value), user);
      return { state: ToolCallState.SUCCEEDED, result: create(ToolResultSchema, { value: outcome }) };
    case "json": {
      const value = await (tool?.isForm ? validateJson : validateResult)("json", tool?.output, outcome.value, user);
      const result = create(ToolResultSchema, value ? { value: { case: "json", value } } : {});
      return { state: ToolCallState.SUCCEEDED, result };
    }
    case "errorMessage":
      checkSize("error_message", outcome.value, limits.reasonBytes);
      return { state: ToolCallState.FAILED, reason: outcome.value || "No reason was given." };
    case "pageMoved":
      if (!outcome.value) throw new InvalidValue("page_moved must be true");
      return postponement(CancelCause.PAGE_MOVED);
    case "denied":
    case "cancelled":
      if (!outcome.value) throw new InvalidValue(`${outcome.case} must be true`);
      if (outcome.case === "denied") return denial(reason);
      return { state: ToolCallState.CANCELLED, reason: reason || "The client gave it up." };
    default:
      throw new InvalidValue("one of text, json, error_message, denied, cancelled and page_moved is required");
  }
}
