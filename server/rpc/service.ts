import { Code, ConnectError, createContextKey, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import type {
  ListItemsRequest,
  PollRequest,
  SessionService,
  SubscribeRequest,
  SubscribeResponse,
} from "../../gen/ts/sidecall/v1/session_service_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import { ownedSession } from "../access/identity.js";
import type { Report } from "../diagnostics.js";
import { stopRun } from "../engine/run.js";
import { InvalidValue, Refusal } from "../refusal.js";
import { type Feed, heartbeatMs } from "../runtime/feed.js";
import { defaultPageSize, pageOf, snapshotOf } from "../runtime/reads.js";
import { StoreFull, StoreUnreachable } from "../store/store.js";
import { claimToolCall, decideApproval, submitToolResult } from "./calls.js";
import { required } from "./checks.js";
import { type Caller, type Runtime, runCommand } from "./command.js";
import { findByKey, sendAction, sendMessage } from "./inputs.js";
import type { StreamContext } from "./lean-stream.js";

export type SessionServiceImpl = Partial<Omit<ServiceImpl<typeof SessionService>, "subscribe">> & {
  subscribe(request: SubscribeRequest, context: StreamContext): AsyncIterable<SubscribeResponse>;
};

/** Set by the HTTP layer, before the body is read. */
export const userKey = createContextKey<User | undefined>(undefined);

/** WebKit can hold back the last bytes of a stream that goes quiet, until more arrive. */
const afterBurstMs = 250;
const maxPageSize = 200;

export function createSessionService(runtime: Runtime, report: Report): SessionServiceImpl {
  const { journal, feeds } = runtime;

  function safeError(error: unknown): ConnectError {
    if (error instanceof Refusal) return new ConnectError(error.message, error.code);
    const errorId = report("A request failed", error);
    if (error instanceof StoreFull) {
      return new ConnectError(
        `the server's storage is full, so nothing was stored (error ${errorId})`,
        Code.ResourceExhausted,
      );
    }
    if (error instanceof StoreUnreachable) {
      return new ConnectError(`the server cannot reach its database (error ${errorId})`, Code.Unavailable);
    }
    return new ConnectError(`internal error ${errorId}; the server's log has the cause`, Code.Internal);
  }

  function unary<Request, Response>(handle: (runtime: Runtime, caller: Caller, request: Request) => Promise<Response>) {
    return async (request: Request, context: HandlerContext): Promise<Response> => {
      try {
        return await handle(runtime, callerOf(context), request);
      } catch (error) {
        throw safeError(error);
      }
    };
  }

  async function openFeed({ user, signal }: Caller, sessionId: string): Promise<Feed> {
    await ownedSession(journal, sessionId, user);
    return feeds.open(sessionId, signal);
  }

  return {
    sendMessage: unary(sendMessage),
    sendAction: unary(sendAction),
    claimToolCall: unary(claimToolCall),
    submitToolResult: unary(submitToolResult),
    decideApproval: unary(decideApproval),
    stopRun: unary(async (_, caller, request) => {
      const state = await ownedSession(journal, request.sessionId, caller.user);
      return runCommand(runtime, caller, state, request, async () => stopRun);
    }),
    updateManifest: unary(async (_, caller, request) => {
      const state = await ownedSession(journal, request.sessionId, caller.user);
      required("manifest", request.manifest);
      await runCommand(runtime, caller, state, request, async () => () => {});
      return {};
    }),
    deleteSession: unary(async (_, { user }, { sessionId }) => {
      await ownedSession(journal, sessionId, user);
      await journal.update(sessionId, (_change, extras) => {
        extras.erases = true;
      });
      return {};
    }),
    getSession: unary(async (_, { user }, { sessionId, sessionKey, agent }) => {
      const id = sessionId || (sessionKey && findByKey(runtime, user, agent, sessionKey).sessionId);
      return { session: await snapshotOf(journal, await ownedSession(journal, id, user)) };
    }),
    listItems: unary(async (_, { user }, { sessionId, pageSize, pageToken }: ListItemsRequest) => {
      const state = await ownedSession(journal, sessionId, user);
      if (!/^\d{0,10}$/.test(pageToken)) throw new InvalidValue("page_token did not come from this server");
      const size = Math.min(pageSize || defaultPageSize, maxPageSize);
      return pageOf(journal, state, size, pageToken ? Number(pageToken) : undefined);
    }),
    poll: unary(async (_, caller, { sessionId, cursor, wholeItems, wait }: PollRequest) => {
      const feed = await openFeed(caller, sessionId);
      try {
        return { update: { ...(await feed.next(cursor, wholeItems, wait ? heartbeatMs : 0)), caughtUp: true } };
      } finally {
        feed.close();
      }
    }),
    async *subscribe({ sessionId, cursor, wholeItems }, context): AsyncGenerator<SubscribeResponse> {
      let feed: Feed | undefined;
      try {
        feed = await openFeed(callerOf(context), sessionId);
        for (let waitMs = 0; !feed.hasEnded(); ) {
          const update = await feed.next(cursor, wholeItems, waitMs);
          update.caughtUp = waitMs === 0;
          cursor = update.cursor;
          waitMs = update.events.length > 0 || update.snapshot ? afterBurstMs : heartbeatMs;
          yield { $typeName: "sidecall.v1.SubscribeResponse", update };
        }
      } catch (error) {
        // A reader that goes away is thrown into the generator, and is no fault.
        if (!context.signal.aborted) throw safeError(error);
      } finally {
        feed?.close();
      }
    },
  };
}

function callerOf({ values, signal }: StreamContext): Caller {
  return { user: values.get(userKey) as User, signal };
}
