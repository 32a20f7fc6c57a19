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
  args: {
    state: Partial<ChatState>;
    threads?: Thread[];
    locale?: string;
    /** The name of a button that is pressed at once. */
    press?: string;
  };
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

function Pane({
  scheme,
  state,
  threads = [],
  locale = "en-GB",
  press,
}: HandoffStory["args"] & { scheme: "light" | "dark" }): ReactNode {
  const [overlay] = useState(() => {
    const client = createChatOverlay({ storageKey: null });
    client.getStore().setState(state);
    const idle = () => () => {};
    const searchThreads = async (query: string) => ({
      threads: threads.filter(({ title }) => title.toLowerCase().includes(query.toLowerCase())),
      nextPageToken: "",
    });
    return { ...client, connect: idle, watchThreads: idle, startReading: idle, searchThreads };
  });
  const pressAtOnce = (pane: HTMLElement | null): void => {
    pane?.querySelector<HTMLElement>(`button[aria-label="${press}"]`)?.click();
  };
  return (
    <section ref={pressAtOnce} aria-label={scheme} style={{ ...paneStyle, colorScheme: scheme }}>
      {threads.length > 0 && <h2 style={{ color: "CanvasText" }}>Assistant</h2>}
      <ChatOverlayProvider overlay={overlay} locale={locale}>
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
