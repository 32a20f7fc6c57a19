import { create, equals } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { IdentitySchema, PageSchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { Turn } from "../../gen/ts/sidecall/v1/session_pb.js";
import type { Manifest } from "../../gen/ts/sidecall/v1/tool_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import { identityOf, missingSession } from "../access/identity.js";
import type { Agent } from "../agents/agent.js";
import { offerPageTools } from "../agents/page-tools.js";
import { openToolbox, type Toolbox } from "../agents/toolbox.js";
import type { Change } from "../engine/change.js";
import { isDeleted } from "../engine/erase.js";
import type { SessionState } from "../engine/state.js";
import { Refusal } from "../refusal.js";
import type { Feeds } from "../runtime/feed.js";
import type { Journal } from "../runtime/journal.js";
import { turnOf } from "../runtime/reads.js";
import type { Store } from "../store/store.js";
import { checkId, checkManifest } from "./checks.js";

export interface Runtime {
  agents: ReadonlyMap<string, Agent>;
  journal: Journal;
  store: Store;
  feeds: Feeds;
}

export interface Caller {
  user: User;
  /** Aborts when the caller goes, or has its answer. It must never reach a run. */
  signal: AbortSignal;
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
  toolbox(manifest: Manifest | undefined): Promise<Toolbox>;
}

/**
 * Does a command's slow checks, which run the app's code and so must not hold up the session.
 * Gives the quick part, which decides on the session's very latest state.
 */
export type Prepare = (scope: CommandScope) => Promise<(change: Change) => void>;

/** What every command has in common: repeats, the user, the manifest, the commit and the wait. */
export async function runCommand(
  { agents, journal, store, feeds }: Runtime,
  { user, signal }: Caller,
  state: SessionState,
  request: CommandRequest,
  prepare: Prepare,
): Promise<{ cursor: number; turn?: Turn }> {
  const { requestId = "", clientId = "", manifest } = request;
  checkId("request_id", requestId);
  checkId("client_id", clientId);
  const { id } = state;
  const identity = identityOf(user, state.identity?.agent ?? "");
  const agent = agents.get(identity.agent);
  const findRepeat = async (): Promise<number | undefined> =>
    requestId ? store.findRequest(id, requestId) : undefined;

  let stored: SessionState | undefined;
  let lastItemId = await findRepeat();
  if (lastItemId === undefined) {
    if (manifest) checkManifest(manifest);
    if (agent?.pageTools) offerPageTools(manifest);
    const decide = await prepare({
      agent,
      async toolbox(pageManifest) {
        if (!agent) throw new Refusal("this session's agent no longer exists", Code.FailedPrecondition);
        return openToolbox(agent, { user, sessionId: id }, pageManifest);
      },
    });
    stored = await journal.update(id, async (change, extras) => {
      if (isDeleted(change.state)) throw missingSession();
      // The first try may have been committed while this one was preparing.
      lastItemId = await findRepeat();
      if (lastItemId !== undefined) return;
      lastItemId = change.state.control.lastItemId;
      if (requestId) extras.request = { id: requestId, lastItemId };
      if (!change.state.identity || !equals(IdentitySchema, change.state.identity, identity)) change.set({ identity });
      if (manifest) takeManifest(change, clientId, manifest);
      decide(change);
    });
  }

  if (!request.wait) return { cursor: (stored ?? (await journal.read(id))).seq };
  const feed = await feeds.open(id, signal);
  try {
    const reached = await feed.whenNotRunning();
    return { cursor: reached.seq, turn: await turnOf(journal, reached, lastItemId ?? 0) };
  } finally {
    feed.close();
  }
}

function takeManifest(change: Change, clientId: string, manifest: Manifest): void {
  const before = change.state.page;
  const page = create(PageSchema, { clientId, manifest });
  const isOlder =
    clientId !== "" && clientId === before?.clientId && manifest.revision < (before.manifest?.revision ?? 0);
  if (!isOlder && !(before && equals(PageSchema, before, page))) change.set({ page });
}
