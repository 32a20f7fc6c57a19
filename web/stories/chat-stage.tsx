import { type ReactNode, useState } from "react";
import {
  type ChatItem,
  ChatMessages,
  type ChatOverlayClient,
  ChatOverlayProvider,
  type ChatState,
  createChatOverlay,
  type Grant,
  GrantList,
  type ToolCallItem,
} from "sidecall/react";
import { createStore } from "zustand/vanilla";

export interface ChatStory {
  args: { items: ChatItem[]; grants?: Grant[] };
}

const paneStyle = { flex: "0 1 368px", minWidth: 0, border: "1px solid #8884", borderRadius: 12, background: "Canvas" };

/** Draws a conversation twice, on a light page and on a dark one. */
export function ChatStage(args: ChatStory["args"]): ReactNode {
  return (
    <main key={JSON.stringify(args)} style={{ display: "flex", flexWrap: "wrap", gap: 16 }}>
      <Pane scheme="light" {...args} />
      <Pane scheme="dark" {...args} />
    </main>
  );
}

function Pane({ scheme, ...args }: ChatStory["args"] & { scheme: "light" | "dark" }): ReactNode {
  const [overlay] = useState(() => offlineOverlay(args));
  return (
    <section aria-label={scheme} style={{ ...paneStyle, colorScheme: scheme }}>
      <ChatOverlayProvider overlay={overlay}>{args.grants ? <GrantList /> : <ChatMessages />}</ChatOverlayProvider>
    </section>
  );
}

/** An overlay with no server: a person's answer changes the call at once. */
function offlineOverlay({ items, grants = [] }: ChatStory["args"]): ChatOverlayClient {
  const overlay = createChatOverlay({ storageKey: null });
  const store = createStore<ChatState>(() => ({ ...overlay.getStore().getState(), items }));
  const update = async (callId: string, change: Partial<ToolCallItem>): Promise<void> =>
    store.setState((state) => ({
      items: state.items.map((item) =>
        item.type === "tool" && item.callId === callId ? { ...item, ...change } : item,
      ),
    }));
  return {
    ...overlay,
    getStore: () => store,
    connect: () => () => {},
    approve: (callId) => update(callId, { status: "succeeded", approved: true }),
    deny: (callId, denialReason) => update(callId, { status: "denied", approved: false, denialReason }),
    listGrants: async () => grants,
    revokeGrant: async () => {},
  };
}
