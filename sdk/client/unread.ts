import type { UnreadSession } from "../../gen/ts/sidecall/v1/unread_pb.js";
import type { Api } from "./api.js";
import type { Conversation } from "./conversation.js";
import { isHidden } from "./platform.js";
import type { ChatState } from "./state.js";
import { watchThreads } from "./thread-watch.js";

type UnreadState = Pick<ChatState, "unread" | "threadsVersion">;

interface UnreadOptions {
  api: Api;
  baseUrl: string;
  agent: string | undefined;
  userTag(): string | undefined;
  conversation(): Conversation;
  onChange(state: UnreadState): void;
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
  const uses = new Set<{ isReading: boolean }>();
  /** How far each session has been on the screen. The server may call it unread only after the user has moved on. */
  const seen = new Map<string, number>();
  let watch: (ReturnType<typeof watchThreads> & { userTag: string }) | undefined;
  let known = nothing;
  let lastSessionId: string | undefined;
  let shown: UnreadState = { unread: [], threadsVersion: "" };

  function adjustWatch(): void {
    const wanted = uses.size > 0 && !isHidden() ? userTag() : undefined;
    if (wanted === watch?.userTag) return;
    watch?.stop();
    watch = undefined;
    if (!wanted) return;
    const onAnswer = ({ version, unread }: Known): void => {
      known = { userTag: wanted, version, unread };
      adjust();
    };
    watch = { ...watchThreads({ api, baseUrl, agent, userTag: wanted, onAnswer }), userTag: wanted };
  }

  /** Gives the session that is on the screen, which is never shown as unread. */
  function noteSeen(): string | undefined {
    const { bookmark, cursor } = conversation();
    if (!bookmark.sessionId || isHidden() || ![...uses].some(({ isReading }) => isReading)) return undefined;
    seen.set(bookmark.sessionId, cursor());
    return bookmark.sessionId;
  }

  function markRead(): void {
    const isSeen = ({ sessionId, cursor }: UnreadSession): boolean => cursor <= (seen.get(sessionId) ?? 0);
    for (const { sessionId, cursor } of known.unread.filter(isSeen)) {
      // If it fails, the server's next answer has the same news again.
      api.once("markRead", { sessionId, cursor }).catch(() => {});
    }
    known = { ...known, unread: known.unread.filter((each) => !isSeen(each)) };
  }

  /** Acts on how things stand now, and gives its part of the store. */
  function sync(): UnreadState {
    if (known.userTag !== userTag()) known = nothing;
    adjustWatch();
    const { sessionId } = conversation().bookmark;
    if (sessionId !== lastSessionId && !known.version) watch?.hurry();
    lastSessionId = sessionId;
    const onScreen = noteSeen();
    markRead();
    const ids = known.unread.flatMap(({ sessionId }) => (sessionId === onScreen ? [] : sessionId));
    const unread = ids.join() === shown.unread.join() ? shown.unread : ids;
    if (unread !== shown.unread || known.version !== shown.threadsVersion)
      shown = { unread, threadsVersion: known.version };
    return shown;
  }

  function adjust(): void {
    const before = shown;
    if (sync() !== before) onChange(shown);
  }

  return {
    sync,
    adjust,
    use(isReading: boolean): () => void {
      const use = { isReading };
      uses.add(use);
      adjust();
      return () => {
        uses.delete(use);
        // StrictMode comes back at once, and should keep the same request.
        queueMicrotask(adjust);
      };
    },
    hurry: (): void => watch?.hurry(),
    dispose(): void {
      uses.clear();
      adjustWatch();
    },
  };
}
