import type { Api } from "./api.js";
import { noFailure } from "./cause.js";
import type { Chat } from "./chat.js";
import { isMissingSession } from "./errors.js";
import { sleep } from "./platform.js";
import type { RunStatus } from "./state.js";
import { runStatusOf } from "./view.js";

export interface Thread {
  sessionId: string;
  title: string;
  run: RunStatus;
  /** In milliseconds since 1970. */
  updateTime: number;
}

export interface ThreadPage {
  /** Most recently updated first. */
  threads: Thread[];
  /** Gives the next page to `listThreads`. Empty if there is none. */
  nextPageToken: string;
}

/** The user's conversations with the agent. These say why they fail only to their caller. */
export interface ThreadCommands {
  listThreads(pageToken?: string): Promise<ThreadPage>;
  /** Makes this the current conversation, once the commands before it have had a moment to get through. */
  openThread(sessionId: string): Promise<void>;
  renameThread(sessionId: string, title: string): Promise<void>;
  /** If it is the current conversation, a new one begins. */
  deleteThread(sessionId: string): Promise<void>;
}

export function threadCommands(chat: Chat, api: Api, agent: string | undefined): ThreadCommands {
  const { commands, outbox } = chat;
  const isCurrent = (sessionId: string): boolean => sessionId === chat.conversation().sessionId();
  return {
    async listThreads(pageToken) {
      const page = await api.retrying((stub, call) => stub.listSessions({ agent, pageToken }, call));
      const threads = page.sessions.map(({ id, title, state, updateTime }) => ({
        sessionId: id,
        title,
        run: runStatusOf(state),
        updateTime: Number(updateTime?.seconds) * 1_000,
      }));
      return { threads, nextPageToken: page.nextPageToken };
    },
    openThread(sessionId) {
      chat.restore();
      const earlier = outbox.pending();
      commands.cancelSoon();
      // It takes its turn in the queue, so that each command reaches the conversation that it was meant for.
      return commands.add(async (signal) => {
        // Lets the outbox hear how the last message ended.
        await sleep(0);
        signal.throwIfAborted();
        if (isCurrent(sessionId)) return;
        outbox.setAside(earlier);
        chat.switchTo({ key: sessionId, sessionId });
        chat.store.setState(noFailure);
        chat.conversation().wake();
      });
    },
    async renameThread(sessionId, title) {
      await api.retrying((stub, call) => stub.renameSession({ sessionId, title }, call));
    },
    async deleteThread(sessionId) {
      await api
        .retrying((stub, call) => stub.deleteSession({ sessionId }, call))
        .catch((error) => {
          if (!isMissingSession(error)) throw error;
        });
      if (isCurrent(sessionId)) chat.reset();
    },
  };
}
