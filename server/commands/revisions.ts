import { create } from "@bufbuild/protobuf";
import { StoredItemSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type {
  RegenerateRequest,
  RemoveQueuedRequest,
  SetFeedbackRequest,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { Rating } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { ownedSession } from "../access/identity.js";
import * as replace from "../engine/replace.js";
import * as run from "../engine/run.js";
import { InvalidValue } from "../refusal.js";
import { findFinished, lastMessageBy, outlinesFrom } from "../runtime/reads.js";
import { checkSize } from "./checks.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { admitInput } from "./inputs.js";
import { withStatesTakenBack } from "./states.js";

// The commands that go back over what is already in the timeline.

export async function regenerate(runtime: Runtime, caller: Caller, request: RegenerateRequest) {
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  return runCommand(runtime, caller, state, request, async (scope) => {
    await admitInput(runtime, caller, scope, request);
    return async (change) => {
      const from = request.turnId || (change.state.run?.turnId ?? 0);
      const finished = await outlinesFrom(runtime.journal, change.state, from);
      const asked = await lastMessageBy(runtime.journal, change.state, from);
      await withStatesTakenBack(runtime, change, from, () => replace.regenerate(change, finished, from, request));
      run.takeMetadata(change, asked ? [asked] : []);
    };
  });
}

export async function removeQueued(runtime: Runtime, caller: Caller, request: RemoveQueuedRequest) {
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  return runCommand(runtime, caller, state, request, async () => (change) => run.removeQueued(change, request.itemId));
}

export async function setFeedback(runtime: Runtime, caller: Caller, request: SetFeedbackRequest) {
  const { sessionId, itemId } = request;
  const state = await ownedSession(runtime.journal, sessionId, caller.user);
  const feedback = request.feedback?.rating ? request.feedback : undefined;
  if (feedback && !(feedback.rating in Rating)) throw new InvalidValue("feedback.rating is not a known rating");
  checkSize("feedback.comment", feedback?.comment ?? "", limits.reasonBytes);
  return runCommand(runtime, caller, state, request, async () => async (change) => {
    const { item, details } = (await findFinished(runtime.journal, change.state, itemId)) ?? {};
    if (!item || !(item.stepId > 0 || item.posted || item.content.case === "widget")) {
      throw new InvalidValue(`item_id ${itemId} names nothing that the assistant has finished`);
    }
    change.emit({ case: "feedback", value: feedback ?? {} }, itemId);
    change.setControl({ rating: feedback?.rating ?? Rating.UNSPECIFIED });
    change.rewritten = create(StoredItemSchema, { item: { ...item, feedback }, details });
  });
}
