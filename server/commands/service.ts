import { createContextKey, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import type { Update } from "../../gen/ts/sidecall/v1/event_pb.js";
import type {
  SessionService,
  SubscribeRequest,
  UpdateManifestRequest,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { checkUserTag, ownedSession, userTagOf, type Visiting } from "../access/identity.js";
import { Refusal, shuttingDown } from "../refusal.js";
import { getAttachment, uploadAttachment, uploadAttachmentPart } from "./attachments.js";
import { cancelCall, reportProgress, settleCall } from "./background.js";
import { claimToolCall, decideApproval, releaseToolCall, reserveToolCall, submitToolResult } from "./calls.js";
import { required } from "./checks.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { poll, subscribe } from "./following.js";
import { listGrants, revokeGrant } from "./grants.js";
import { cancelHandoff, requestHandoff } from "./handoff.js";
import { sendAction, sendMessage } from "./inputs.js";
import { post, updateWidget } from "./post.js";
import { regenerate, removeQueued, setFeedback } from "./revisions.js";
import { safeError } from "./safe-error.js";
import { deleteSession, getItem, getSession, listItems, listSessions, renameSession } from "./sessions.js";
import { getState, listMemories, undoStateCall, updateState } from "./states.js";
import { stopRun } from "./stop.js";
import { markRead, pollSessions } from "./unread.js";

export type StreamContext = Pick<HandlerContext, "values" | "signal">;

export type SessionServiceImpl = Omit<ServiceImpl<typeof SessionService>, "subscribe"> & {
  subscribe(request: SubscribeRequest, context: StreamContext): AsyncIterable<Update>;
};

/** Set by the HTTP layer, before the body is read. */
export const userKey = createContextKey<Visiting | undefined>(undefined);

export function createSessionService(runtime: Runtime): SessionServiceImpl {
  function unary<Request, Response>(handle: (runtime: Runtime, caller: Caller, request: Request) => Promise<Response>) {
    return async (request: Request, context: StreamContext): Promise<Response> => {
      try {
        const caller = callerOf(context);
        checkUserTag(caller.user, (request as { userTag?: string }).userTag);
        return await handle(runtime, caller, request);
      } catch (error) {
        // The store may have closed under it.
        throw safeError(runtime.hasClosed() && !(error instanceof Refusal) ? shuttingDown() : error, runtime.report);
      }
    };
  }

  return {
    getUser: unary(async (_runtime, { user }) => ({ userTag: userTagOf(user) })),
    sendMessage: unary(sendMessage),
    sendAction: unary(sendAction),
    claimToolCall: unary(claimToolCall),
    reserveToolCall: unary(reserveToolCall),
    releaseToolCall: unary(releaseToolCall),
    submitToolResult: unary(submitToolResult),
    decideApproval: unary(decideApproval),
    listGrants: unary(listGrants),
    revokeGrant: unary(revokeGrant),
    stopRun: unary(stopRun),
    regenerate: unary(regenerate),
    requestHandoff: unary(requestHandoff),
    cancelHandoff: unary(cancelHandoff),
    removeQueued: unary(removeQueued),
    setFeedback: unary(setFeedback),
    getState: unary(getState),
    listMemories: unary(listMemories),
    updateState: unary(updateState),
    undoStateCall: unary(undoStateCall),
    renameSession: unary(renameSession),
    post: unary(post),
    updateWidget: unary(updateWidget),
    settleCall: unary(settleCall),
    reportProgress: unary(reportProgress),
    cancelCall: unary(cancelCall),
    uploadAttachment: unary(uploadAttachment),
    uploadAttachmentPart: unary(uploadAttachmentPart),
    getAttachment: unary(getAttachment),
    updateManifest: unary(updateManifest),
    deleteSession: unary(deleteSession),
    listSessions: unary(listSessions),
    pollSessions: unary(pollSessions),
    markRead: unary(markRead),
    getSession: unary(getSession),
    listItems: unary(listItems),
    getItem: unary(getItem),
    poll: unary(poll),
    subscribe: (request, context) => subscribe(runtime, callerOf(context), request),
  };
}

async function updateManifest(runtime: Runtime, caller: Caller, request: UpdateManifestRequest) {
  const state = await ownedSession(runtime.journal, request.sessionId, caller.user);
  required("manifest", request.manifest);
  await runCommand(runtime, caller, state, request, async () => () => {});
  return {};
}

function callerOf({ values, signal }: StreamContext): Caller {
  return { user: values.get(userKey) as Visiting, signal };
}
