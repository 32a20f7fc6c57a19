import { useEffect, useState } from "react";
import { createSlot } from "../client/storage.js";
import { useChatOverlay, useChatState } from "./provider.js";

export type Draft = [text: string, setText: (text: string) => void];

type SavedDraft = [sessionId: string, text: string];

const slotAt = (storageKey: string | null) => createSlot<SavedDraft[]>(storageKey, "draft", "sessionStorage");

/** What is typed and not sent. Each conversation has its own, and the current one's outlasts a reload. */
export function useDraft(): Draft {
  const { storageKey } = useChatOverlay();
  const conversationKey = useChatState((state) => state.conversationKey);
  // Only once a session has loaded is it known that its own user is here.
  const sessionId = useChatState((state) => (state.items[0] && state.sessionId) ?? "");
  const [bySession] = useState(() => new Map(slotAt(storageKey).get()));
  const [typed, setTyped] = useState<{ conversationKey: string; text: string }>();
  if (typed && typed.conversationKey !== conversationKey) setTyped(undefined);
  const text = typed?.text ?? bySession.get(sessionId) ?? "";

  useEffect(() => {
    if (!sessionId) return;
    bySession.set(sessionId, text);
    if (text) slotAt(storageKey).set([[sessionId, text]]);
    // This runs at a sign-out, and not at a reload.
    return () => slotAt(storageKey).set(undefined);
  }, [bySession, storageKey, sessionId, text]);

  return [text, (text) => setTyped({ conversationKey, text })];
}
