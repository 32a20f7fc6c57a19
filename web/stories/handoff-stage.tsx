import { type ReactNode, useState } from "react";
import {
  ChatMessages,
  ChatOverlayProvider,
  type ChatState,
  createChatOverlay,
  HandoffLine,
  type Thread,
  ThreadList,
} from "sidecall/react";
import { paneStyle } from "./stage.js";

export interface HandoffStory {
  args: { state: Partial<ChatState>; threads?: Thread[] };
}

/** Draws a conversation, or else the list of them, on a light page and on a dark one. */
export function HandoffStage(args: HandoffStory["args"]): ReactNode {
  return (
    <main key={JSON.stringify(args)} style={{ display: "flex", flexWrap: "wrap", gap: 16 }}>
      <Pane scheme="light" {...args} />
      <Pane scheme="dark" {...args} />
    </main>
  );
}

function Pane({ scheme, state, threads = [] }: HandoffStory["args"] & { scheme: "light" | "dark" }): ReactNode {
  const [overlay] = useState(() => {
    const client = createChatOverlay({ storageKey: null });
    client.getStore().setState(state);
    const idle = () => () => {};
    const listThreads = async () => ({ threads, nextPageToken: "" });
    return { ...client, connect: idle, watchThreads: idle, startReading: idle, listThreads };
  });
  return (
    <section aria-label={scheme} style={{ ...paneStyle, colorScheme: scheme }}>
      {threads.length > 0 && <h2 style={{ color: "CanvasText" }}>Assistant</h2>}
      <ChatOverlayProvider overlay={overlay} locale="en-GB">
        {threads.length > 0 ? (
          <ThreadList onClose={() => {}} />
        ) : (
          <>
            <ChatMessages />
            <HandoffLine handoff />
          </>
        )}
      </ChatOverlayProvider>
    </section>
  );
}
