import { createStore } from "zustand/vanilla";
import { type Failure, failureOf } from "./errors.js";
import type { Thread } from "./state.js";
import type { ThreadCommands } from "./types.js";

interface ThreadListState {
  /** The words that `threads` were found by. Empty if they are all of the user's. */
  query: string;
  /** Undefined until the first page has come. */
  threads?: readonly Thread[];
  nextPageToken?: string;
  /** Why the last method failed, unless that was `rename`, whose editor says so. Each method rejects too. */
  failure?: Failure;
}

/** One user's conversations, as far as they have been loaded. Make a new list when `userKey` changes. */
export function createThreadList(commands: ThreadCommands) {
  const store = createStore<ThreadListState>(() => ({ query: "" }));
  const threads = (): readonly Thread[] => store.getState().threads ?? [];

  /** Answers may come out of order, and only the latest question's counts. */
  let asked = 0;

  async function attempt<Result>(work: Promise<Result>, counts = () => true): Promise<Result> {
    store.setState({ failure: undefined });
    return work.catch((error) => {
      if (counts()) store.setState({ failure: failureOf(error) });
      throw error;
    });
  }

  return {
    store,
    /** Reads the newest page of a query. Older pages of the same query stay. */
    async refresh(query: string): Promise<void> {
      const question = ++asked;
      const page = await attempt(commands.searchThreads(query), () => question === asked);
      if (question < asked) return;
      const end = page.nextPageToken && query === store.getState().query ? (page.threads.at(-1)?.updateTime ?? 0) : -1;
      const ids = new Set(page.threads.map(({ sessionId }) => sessionId));
      const older = threads().filter(({ sessionId, updateTime }) => !ids.has(sessionId) && updateTime <= end);
      const { nextPageToken } = older.length > 0 ? store.getState() : page;
      store.setState({ query, threads: [...page.threads, ...older], nextPageToken });
    },
    async loadMore(): Promise<void> {
      const { query, nextPageToken } = store.getState();
      const page = await attempt(commands.searchThreads(query, nextPageToken));
      if (query !== store.getState().query) return;
      // A conversation that has moved since the last page may be in both.
      const byId = new Map([...threads(), ...page.threads].map((each) => [each.sessionId, each]));
      store.setState({ threads: [...byId.values()], nextPageToken: page.nextPageToken });
    },
    async rename(sessionId: string, title: string): Promise<void> {
      await commands.renameThread(sessionId, title);
      store.setState({ threads: threads().map((each) => (each.sessionId === sessionId ? { ...each, title } : each)) });
    },
    async remove(sessionId: string): Promise<void> {
      await attempt(commands.deleteThread(sessionId));
      store.setState({ threads: threads().filter((each) => each.sessionId !== sessionId) });
    },
  };
}
