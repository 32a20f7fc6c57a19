import { useEffect, useState } from "react";
import { draftSlot } from "../client/storage.js";
import { useChatOverlay, useChatState } from "./provider.js";

export type Draft = [text: string, setText: (text: string) => void];

/** What is typed and not sent. Each conversation has its own, and the current one's outlasts a reload. */
export function useDraft(): Draft {
  const { storageKey, getStore } = useChatOverlay();
  const conversationKey = useChatState((state) => state.conversationKey);
  // Only once a session has loaded is it known that its own user is here.
  const sessionId = useChatState((state) => (state.items[0] && state.sessionId) ?? "");
  const [bySession] = useState(() => new Map(draftSlot(storageKey).get()));
  const [typed, setTyped] = useState<{ conversationKey: string; text: string }>();
  if (typed && typed.conversationKey !== conversationKey) setTyped(undefined);
  const text = typed?.text ?? bySession.get(sessionId) ?? "";

  useEffect(() => {
    if (!sessionId) return;
    bySession.set(sessionId, text);
    draftSlot(storageKey).set(text ? [[sessionId, text]] : undefined);
    return () => {
      // It outlasts a route with no chat on it, but not its conversation.
      if (getStore().getState().sessionId !== sessionId) draftSlot(storageKey).set(undefined);
    };
  }, [bySession, getStore, storageKey, sessionId, text]);

  return [text, (text) => setTyped({ conversationKey, text })];
}
