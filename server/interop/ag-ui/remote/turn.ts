import { PROTOCOL_VERSION, type RunAgentInput } from "@ag-ui/core";
import * as limits from "../../../../sdk/contract/limits.js";
import { LimitReached } from "../../../access/limiter.js";
import type { Agent } from "../../../agents/agent.js";
import { withMemberAliases } from "../../../agents/member-names.js";
import type { Offer } from "../../../agents/offer.js";
import { schemaForModel } from "../../../agents/short-schema.js";
import { openToolbox, resolve } from "../../../agents/toolbox.js";
import { unlessAborted } from "../../../deadline.js";
import { sendStep } from "../../../engine/remote-step.js";
import { finishStep } from "../../../engine/step.js";
import { stringifyData } from "../../../json.js";
import { cutsOf } from "../../../models/cuts.js";
import { StepFault } from "../../../models/failure.js";
import { tokensIn, tokensOf } from "../../../models/history.js";
import { pageChangeOf } from "../../../models/page-changes.js";
import type { Job } from "../../../runtime/job.js";
import { meterRequest } from "../../../runtime/model-request.js";
import { setupOf } from "../../../runtime/model-turn.js";
import type { Write } from "../../../runtime/output.js";
import { offersInReach } from "../../../runtime/presence.js";
import { withFiles } from "../../../runtime/prompt-files.js";
import { readHistory } from "../../../runtime/shorten.js";
import { statesForStep } from "../../../runtime/state-tools.js";
import type { StepOutcome } from "../../../runtime/step-job.js";
import { checkStepsLeft } from "../../../runtime/step-plan.js";
import { withinTime } from "../../../runtime/step-time.js";
import { checkEnd } from "./ending.js";
import { NotTaken } from "./faults.js";
import { threadOf } from "./history.js";
import { listen } from "./listen.js";
import { checkedUrl, type RemoteAgentOptions } from "./options.js";
import { createAgentState } from "./state.js";
import { Transcript } from "./transcript.js";

const provider = "ag-ui";
/** About a megabyte. */
const heavyLength = 2 ** 20;

/** One step is one AG-UI run. It is never tried again, since the agent may have acted. */
export async function takeStep(job: Job, options: RemoteAgentOptions): Promise<StepOutcome> {
  try {
    const plan = await unlessAborted(planOf(job, options), job.signal);
    // The session has been deleted since the lease was granted.
    if (plan.history.length === 0) return { type: "abandoned" };
    return { type: "answered", finish: await withFiles(job, plan.history, [], (files) => ask(job, plan, files)) };
  } catch (cause) {
    if (job.signal.aborted) return { type: "abandoned" };
    const isSafe = cause instanceof StepFault || cause instanceof LimitReached || cause instanceof NotTaken;
    if (!isSafe) return { type: "failed", message: "The assistant could not be set up.", cause };
    return { type: "failed", message: cause.message, cause: cause.cause ?? cause };
  }
}

type Plan = Awaited<ReturnType<typeof planOf>>;

async function planOf(job: Job, options: RemoteAgentOptions) {
  const { context, state } = job;
  const agent = job.agent as Agent;
  checkStepsLeft(job, agent);
  const [[url, headers, forwardedProps, toolbox], read] = await Promise.all([
    withinTime(
      job,
      "The agent's `url`, `headers`, `forwardedProps` or `tools`",
      Promise.all([
        resolve(options.url, context),
        resolve(options.headers ?? {}, context),
        resolve(options.forwardedProps ?? {}, context),
        openToolbox(agent, context, state.page?.manifest),
      ]),
    ),
    readHistory(job, agent),
  ]);
  return {
    ...read,
    options,
    toolbox: { ...toolbox, offered: await offersInReach(job, toolbox.offered) },
    states: (await statesForStep(job, read.history, cutsOf({}))).facts,
    url: checkedUrl(url),
    headers: new Headers(headers),
    forwardedProps: JSON.parse(stringifyData("forwardedProps", forwardedProps, limits.resultBytes)),
  };
}

async function ask(job: Job, plan: Plan, files: ReadonlyMap<string, Uint8Array>): Promise<Write> {
  const { state, output } = job;
  const { toolbox, url, headers, history } = plan;
  const thread = threadOf(state, plan, files);
  const agentState = createAgentState(job, thread.stateJson, plan.states);
  const page = { unavailable: toolbox.unavailable, context: state.page?.manifest?.context ?? [], states: plan.states };
  const tools = toolsOf(toolbox.offered);
  const input: RunAgentInput = {
    protocolVersion: PROTOCOL_VERSION,
    threadId: thread.threadId,
    runId: `${state.id}-run-${state.control.lastStepId}`,
    messages: thread.messages,
    tools,
    context: page.context.map(({ name, valueJson }) => ({ description: name, value: valueJson })),
    state: agentState.sent,
    forwardedProps: plan.forwardedProps,
    ...(thread.resume.length > 0 && { resume: thread.resume }),
  };
  const request = { url, headers, body: JSON.stringify(input) };
  const transcript = new Transcript(job, toolbox.offered, plan.options.ownTools, thread);
  const setup = setupOf("", JSON.stringify(tools));
  const inputEstimate = Math.ceil(
    tokensOf(history, cutsOf({})) + tokensIn(JSON.stringify([tools, input.context, input.state])),
  );
  const metered = { provider, modelId: url.host, inputEstimate, isHeavy: request.body.length > heavyLength };
  const { finish, report } = await meterRequest(job, metered, transcript.recorder, async () => {
    const isStored = await output.commit((change) => {
      sendStep(change);
      return true;
    });
    if (!isStored) throw new NotTaken("The server was interrupted.");
    return listen(job, plan.options, request, transcript, agentState);
  });

  const end = await checkEnd(job, { toolbox, thread, transcript, agentState, finish });
  return (change) => {
    change.setup = setup;
    finishStep(change, {
      ...{ provider, modelId: url.host, manifest: state.page?.manifest, ...end(change) },
      report: { ...report, setupHash: setup.hash },
      pageChange: pageChangeOf(history, cutsOf({}), page),
    });
  };
}

function toolsOf(offered: readonly Offer[]): RunAgentInput["tools"] {
  return offered.map((offer) => ({
    name: offer.alias,
    description: offer.description,
    parameters: withMemberAliases(schemaForModel(offer)),
  }));
}
