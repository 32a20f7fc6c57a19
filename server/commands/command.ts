import { equals, toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { EntrySchema, IdentitySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import type { Turn } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Mention } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { Manifest } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Screen } from "../access/guards.js";
import { identityOf, missingSession, ownedSession, userOf, type Visiting } from "../access/identity.js";
import type { WhenRevoked } from "../access/revocations.js";
import type { Agent } from "../agents/agent.js";
import { openToolbox, type Toolbox } from "../agents/toolbox.js";
import { within } from "../deadline.js";
import type { Change } from "../engine/change.js";
import { agentNameOf, phaseOf, type SessionState } from "../engine/state.js";
import { InvalidValue, Refusal, shuttingDown } from "../refusal.js";
import { contextOf } from "../runtime/context.js";
import type { Feeds } from "../runtime/feed.js";
import type { Services } from "../runtime/job.js";
import type { Decide } from "../runtime/journal.js";
import type { LiveLists } from "../runtime/live-lists.js";
import { turnOf } from "../runtime/reads.js";
import { checkId } from "./checks.js";
import { admitManifest, takeManifest } from "./manifest.js";

/** What the rows around even an empty entry take. */
export const rowBytes = 512;
const prepareMs = 60_000;
const inherited = ["claimsJson", "keyId", "address"] as const;

export interface Runtime extends Services {
  feeds: Feeds;
  lists: LiveLists;
  whenRevoked: WhenRevoked;
  /** Whether it is too late to start work on this server. */
  hasClosed(): boolean;
}

export interface Caller {
  user: Visiting;
  /** Aborts when the caller goes, or has its answer. It must never reach a run. */
  signal: AbortSignal;
  /** The command counts against no limit. */
  isFree?: boolean;
}

/** The fields that commands share. */
export interface CommandRequest {
  requestId?: string;
  clientId?: string;
  manifest?: Manifest;
  metadataJson?: string;
  mentions?: Mention[];
  wait?: boolean;
}

export interface CommandScope {
  agent: Agent | undefined;
  screen: Screen;
  toolbox(manifest: Manifest | undefined): Promise<Toolbox>;
}

/**
 * Does a command's slow checks, which run the app's code and so must not hold up the session.
 * Gives the quick part, which decides on the session's very latest state. That may throw a Refusal, and then nothing
 * is stored, or return one, which the caller gets once the change is stored.
 */
export type Prepare = (scope: CommandScope) => Promise<Decide<unknown>>;

/** A command that is in the log, whether it was stored just now or by an earlier try. */
interface Stored {
  /** The highest item id that was in use before it. */
  lastItemId: number;
  /** These two are absent for a repeat. */
  cursor?: number;
  result?: unknown;
}

/** What every command has in common: repeats, limits, the user, the manifest, the commit and the wait. */
export async function runCommand(
  runtime: Runtime,
  caller: Caller,
  state: SessionState,
  request: CommandRequest,
  prepare: Prepare,
): Promise<{ cursor: number; turn?: Turn; lastItemId: number }> {
  const { journal, feeds } = runtime;
  checkId("request_id", request.requestId);
  checkId("client_id", request.clientId);
  const stored =
    (await findRepeat(runtime, state.id, request)) ?? (await commitCommand(runtime, caller, state, request, prepare));
  if (stored.result instanceof Refusal) throw stored.result;
  const { lastItemId } = stored;
  // Another server may have stored the first try, and this one's state be from before that.
  if (!request.wait) return { lastItemId, cursor: stored.cursor ?? (await journal.read(state.id)).cursor };
  // No other limit counts a repeat, and all who wait for one run are answered at once.
  const release = stored.cursor === undefined ? await runtime.limiter.openStream(caller.user) : undefined;
  const feed = await feeds.open(state.id, caller.signal, release);
  try {
    const reached = await feed.whenNotRunning();
    return { lastItemId, cursor: reached.cursor, turn: await turnOf(journal, reached, lastItemId) };
  } finally {
    feed.close();
  }
}

export async function checkTrusted(runtime: Runtime, { user }: Caller, request: { sessionId: string }, deed: string) {
  // Before any other answer, someone else's session must look like a missing one.
  if (request.sessionId) await ownedSession(runtime.journal, request.sessionId, user);
  if (!user.trusted) throw new Refusal(`only the app's backend may ${deed}`, Code.PermissionDenied);
}

async function findRepeat(
  { store }: Runtime,
  sessionId: string,
  { requestId }: CommandRequest,
): Promise<Stored | undefined> {
  const lastItemId = requestId ? await store.findRequest(sessionId, requestId) : undefined;
  return lastItemId === undefined ? undefined : { lastItemId };
}

async function commitCommand(
  runtime: Runtime,
  { user: given, isFree }: Caller,
  state: SessionState,
  request: CommandRequest,
  prepare: Prepare,
): Promise<Stored> {
  const { agents, journal, limiter, screenFor, hasClosed } = runtime;
  const { requestId = "", clientId = "" } = request;
  const { id } = state;
  const user = given.trusted ? { ...given, claims: given.claims ?? userOf(state).claims } : given;
  const agentName = agentNameOf(state);
  const agent = agents.get(agentName);
  // What a command stores is known only once it is decided, so the one that crosses the limit is let through.
  const [, addBytes] = isFree
    ? []
    : await Promise.all([limiter.take("commandsPerMinute", user), limiter.take("bytesPerDay", user, 0)]);
  const screen = screenFor({ user, sessionId: id, agent: agentName });
  const charge = (entries: number) => limiter.take("commandsPerMinute", user, entries);
  const manifest =
    request.manifest &&
    (await admitManifest(request.manifest, { agent, known: state.page?.manifest, screen, charge }).catch(
      blameManifest,
    ));
  const preparing = prepare({
    agent,
    screen,
    async toolbox(pageManifest) {
      if (!agent) throw new Refusal("this session's agent no longer exists", Code.FailedPrecondition);
      return openToolbox(agent, { ...contextOf(state, request), user }, pageManifest);
    },
  });
  const decide = await within(runtime.clock, prepareMs, "The agent's `tools`, a schema or the guards", preparing);
  const { state: after, result: decided } = await journal.update(id, async (change) => {
    if (phaseOf(change.state) === "deleted") throw missingSession();
    // The first try may have been committed while this one was preparing.
    const repeat = await findRepeat(runtime, id, request);
    if (repeat) return repeat;
    const { lastItemId, withdrawnRequestIds } = change.state.control;
    if (withdrawnRequestIds.includes(requestId)) {
      throw new Refusal("StopRun has withdrawn this request_id", Code.FailedPrecondition, ErrorReason.WITHDRAWN);
    }
    if (requestId) change.request = { id: requestId, lastItemId };
    takeIdentity(change, given, agentName);
    if (manifest) takeManifest(change, clientId, manifest);
    const result = await decide(change);
    if (change.startedLeases.length > 0 && hasClosed()) throw shuttingDown();
    return { lastItemId, result, bytes: toBinary(EntrySchema, change.entry).length + rowBytes };
  });
  if (!("bytes" in decided)) return decided;
  void addBytes?.(decided.bytes);
  return { ...decided, cursor: after.cursor };
}

function takeIdentity(change: Change, user: Visiting, agent: string): void {
  const known = change.state.identity;
  const identity = { ...identityOf(user, agent), parent: known?.parent };
  // A backend seldom knows all that the user's own credentials said.
  for (const field of user.trusted ? inherited : []) identity[field] ||= known?.[field] ?? "";
  if (!known || !equals(IdentitySchema, known, identity)) change.set({ identity });
}

/** A client with a result to deliver must know that the result is not what is wrong. */
function blameManifest(error: unknown): never {
  throw error instanceof InvalidValue ? new InvalidValue(error.message, ErrorReason.INVALID_MANIFEST) : error;
}
