import type { UnreadSession } from "../../gen/ts/sidecall/v1/unread_pb.js";
import type { Api } from "./api.js";
import type { Conversation } from "./conversation.js";
import { isHidden } from "./platform.js";
import type { ChatState } from "./state.js";
import { watchThreads } from "./thread-watch.js";

interface UnreadOptions {
  api: Api;
  baseUrl: string;
  agent: string | undefined;
  userTag(): string | undefined;
  conversation(): Conversation;
  onChange(): void;
}

/** What the server last said, and of whom. */
interface Known {
  userTag?: string;
  version: string;
  unread: readonly UnreadSession[];
}

const nothing: Known = { version: "", unread: [] };

/** Knows which conversations are unread, for as long as something shows that, and reports what the user has seen. */
export function createUnread({ api, baseUrl, agent, userTag, conversation, onChange }: UnreadOptions) {
  /** Each says whether it has the current conversation on the screen. */
  const users = new Set<{ isReading: boolean }>();
  let watch: (ReturnType<typeof watchThreads> & { userTag: string }) | undefined;
  let known = nothing;
  let lastSessionId: string | undefined;
  let shown: readonly string[] = [];

  function adjustWatch(): void {
    const wanted = users.size > 0 && !isHidden() ? userTag() : undefined;
    if (wanted === watch?.userTag) return;
    watch?.stop();
    watch = undefined;
    if (!wanted) return;
    const onAnswer = ({ version, unread }: Known): void => {
      known = { userTag: wanted, version, unread };
      onChange();
    };
    watch = { ...watchThreads({ api, baseUrl, agent, userTag: wanted, onAnswer }), userTag: wanted };
  }

  /** Gives the session that is on the screen, which is never shown as unread. */
  function markRead(): string | undefined {
    if (isHidden() || ![...users].some(({ isReading }) => isReading)) return undefined;
    const { bookmark, cursor } = conversation();
    const news = known.unread.find(({ sessionId }) => sessionId === bookmark.sessionId);
    if (news && news.cursor <= cursor()) {
      // If it fails, the server's next answer has the same news again.
      api.once("markRead", { sessionId: news.sessionId, cursor: cursor() }).catch(() => {});
      known = { ...known, unread: known.unread.filter((each) => each !== news) };
    }
    return bookmark.sessionId;
  }

  return {
    /** Acts on how things stand now, and gives its part of the store. */
    sync(): Pick<ChatState, "unread" | "threadsVersion"> {
      if (known.userTag !== userTag()) known = nothing;
      adjustWatch();
      const { sessionId } = conversation().bookmark;
      if (sessionId !== lastSessionId && !known.version) watch?.hurry();
      lastSessionId = sessionId;
      const onScreen = markRead();
      const ids = known.unread.flatMap(({ sessionId }) => (sessionId === onScreen ? [] : sessionId));
      if (ids.join() !== shown.join()) shown = ids;
      return { unread: shown, threadsVersion: known.version };
    },
    use(isReading: boolean): () => void {
      const user = { isReading };
      users.add(user);
      onChange();
      return () => {
        users.delete(user);
        onChange();
      };
    },
    hurry: (): void => watch?.hurry(),
    dispose(): void {
      users.clear();
      adjustWatch();
    },
  };
}
