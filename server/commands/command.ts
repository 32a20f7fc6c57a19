import { equals, toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { EntrySchema, IdentitySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import type { Turn } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Manifest } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { Screen } from "../access/guards.js";
import { identityOf, missingSession, userOf, type Visiting } from "../access/identity.js";
import type { WhenRevoked } from "../access/revocations.js";
import type { Agent } from "../agents/agent.js";
import { openToolbox, type Toolbox } from "../agents/toolbox.js";
import { within } from "../deadline.js";
import { isDeleted } from "../engine/erase.js";
import type { SessionState } from "../engine/state.js";
import { InvalidValue, Refusal, shuttingDown } from "../refusal.js";
import type { Feeds } from "../runtime/feed.js";
import type { Services } from "../runtime/job.js";
import type { Decide } from "../runtime/journal.js";
import { turnOf } from "../runtime/reads.js";
import { checkId } from "./checks.js";
import { admitManifest, takeManifest } from "./manifest.js";

/** What the rows around even an empty entry take. */
export const rowBytes = 512;
const prepareMs = 60_000;
const inherited = ["claimsJson", "keyId", "address"] as const;

export interface Runtime extends Services {
  feeds: Feeds;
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
  wait?: boolean;
}

export interface CommandScope {
  agent: Agent | undefined;
  screen: Screen;
  toolbox(manifest: Manifest | undefined): Promise<Toolbox>;
}

/**
 * Does a command's slow checks, which run the app's code and so must not hold up the session.
 * Gives the quick part, which decides on the session's very latest state.
 */
export type Prepare = (scope: CommandScope) => Promise<Decide>;

/** What every command has in common: repeats, limits, the user, the manifest, the commit and the wait. */
export async function runCommand(
  { agents, journal, store, feeds, limiter, screenFor, hasClosed }: Runtime,
  { user: given, signal, isFree }: Caller,
  state: SessionState,
  request: CommandRequest,
  prepare: Prepare,
): Promise<{ cursor: number; turn?: Turn }> {
  const { requestId = "", clientId = "" } = request;
  checkId("request_id", requestId);
  checkId("client_id", clientId);
  const { id } = state;
  const user = given.trusted ? { ...given, claims: given.claims ?? userOf(state).claims } : given;
  const agentName = state.identity?.agent ?? "";
  const agent = agents.get(agentName);
  const findRepeat = async (): Promise<number | undefined> =>
    requestId ? store.findRequest(id, requestId) : undefined;

  let stored: SessionState | undefined;
  let lastItemId = await findRepeat();
  if (lastItemId === undefined) {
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
    let bytes = 0;
    const preparing = prepare({
      agent,
      screen,
      async toolbox(pageManifest) {
        if (!agent) throw new Refusal("this session's agent no longer exists", Code.FailedPrecondition);
        return openToolbox(agent, { user, sessionId: id }, pageManifest);
      },
    });
    const decide = await within(prepareMs, "The agent's `tools`, a schema or the guards", preparing);
    const decided = await journal.update(id, async (change, extras) => {
      if (isDeleted(change.state)) throw missingSession();
      bytes = 0;
      // The first try may have been committed while this one was preparing.
      lastItemId = await findRepeat();
      if (lastItemId !== undefined) return;
      if (change.state.control.withdrawnRequestIds.includes(requestId)) {
        throw new Refusal("StopRun has withdrawn this request_id", Code.FailedPrecondition, ErrorReason.WITHDRAWN);
      }
      lastItemId = change.state.control.lastItemId;
      if (requestId) extras.request = { id: requestId, lastItemId };
      const known = change.state.identity;
      const identity = identityOf(given, agentName);
      // A backend seldom knows all that the user's own credentials said.
      for (const field of given.trusted ? inherited : []) identity[field] ||= known?.[field] ?? "";
      if (!known || !equals(IdentitySchema, known, identity)) change.set({ identity });
      if (manifest) takeManifest(change, clientId, manifest);
      await decide(change, extras);
      if (change.granted.length > 0 && hasClosed()) throw shuttingDown();
      bytes = toBinary(EntrySchema, change.entry).length + rowBytes;
    });
    // If it was a repeat after all, another server may have stored it, and this one's state be from before that.
    if (bytes > 0) stored = decided;
    void addBytes?.(bytes);
  }

  if (!request.wait) return { cursor: (stored ?? (await journal.read(id))).cursor };
  const feed = await feeds.open(id, signal);
  try {
    const reached = await feed.whenNotRunning();
    return { cursor: reached.cursor, turn: await turnOf(journal, reached, lastItemId ?? 0) };
  } finally {
    feed.close();
  }
}

/** A client with a result to deliver must know that the result is not what is wrong. */
function blameManifest(error: unknown): never {
  throw error instanceof InvalidValue ? new InvalidValue(error.message, ErrorReason.INVALID_MANIFEST) : error;
}
