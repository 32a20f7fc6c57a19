import * as limits from "../contract/limits.js";
import type { Core } from "./core.js";
import { ChatError, hasReason, lengthError } from "./errors.js";
import type { ThreadPage } from "./state.js";
import type { ThreadCommands } from "./types.js";
import { runStatusOf } from "./view.js";

/** Reads what is the user's own, and rejects if someone else is at the page by the time that it arrives. */
export async function readAsUser<Value>(core: Core, read: () => Promise<Value>): Promise<Value> {
  // The server would still answer for a token that this page should no longer use.
  if (core.user.isOutdated()) await core.user.check();
  const { userKey } = core.store.getState();
  const value = await read();
  if (core.store.getState().userKey !== userKey) throw new ChatError("user-changed", "The user has changed.");
  return value;
}

export function threadCommands(core: Core, agent: string | undefined): ThreadCommands {
  const { api, outbox } = core;
  const isCurrent = (sessionId: string): boolean => sessionId === core.conversation().bookmark.sessionId;

  async function searchThreads(query: string, pageToken?: string): Promise<ThreadPage> {
    checkLength("The query", query);
    const page = await readAsUser(core, () => api.retrying("listSessions", { agent, query, pageToken }));
    const threads = page.sessions.map(({ id, title, state, updateTime, unread }) => ({
      sessionId: id,
      title,
      run: runStatusOf(state),
      updateTime: Number(updateTime?.seconds) * 1_000,
      ...(unread && { unread }),
    }));
    return { threads, nextPageToken: page.nextPageToken };
  }

  return {
    listThreads: (pageToken) => searchThreads("", pageToken),
    searchThreads,
    async openThread(sessionId) {
      core.start();
      if (core.user.isOutdated()) await core.user.check();
      if (!isCurrent(sessionId)) core.open({ key: sessionId, sessionId });
    },
    async renameThread(sessionId, title) {
      checkLength("The title", title);
      await api.retrying("renameSession", { sessionId, title });
    },
    async deleteThread(sessionId) {
      await api.retrying("deleteSession", { sessionId }).catch((error) => {
        if (!hasReason(error, "session-not-found")) throw error;
      });
      for (const entry of outbox.entries()) if (entry.conversation.sessionId === sessionId) outbox.remove(entry);
      core.drafts.forget(sessionId);
      if (isCurrent(sessionId)) core.open();
    },
  };
}

function checkLength(what: string, text: string): void {
  const error = lengthError(what, text, limits.nameBytes);
  if (error) throw error;
}
