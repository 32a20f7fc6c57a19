import { type ReactNode, useState } from "react";
import {
  Button,
  ChatOverlay,
  type ChatOverlayProps,
  ChatOverlayProvider,
  type ChatState,
  createChatOverlay,
  Header,
  type HeaderProps,
  type Thread,
} from "sidecall/react";

export interface PanelStory {
  args: { chat: ChatOverlayProps; width: number; state?: Partial<ChatState>; threads?: Thread[]; hasExtras?: boolean };
}

/** Draws the whole chat twice, on a light page and on a dark one. */
export function PanelStage(args: PanelStory["args"]): ReactNode {
  return (
    <main key={JSON.stringify(args)} style={{ display: "flex", flexWrap: "wrap", gap: 16 }}>
      <Pane scheme="light" {...args} />
      <Pane scheme="dark" {...args} />
    </main>
  );
}

function Pane({
  scheme,
  chat,
  width,
  state,
  threads = [],
  hasExtras,
}: PanelStory["args"] & { scheme: string }): ReactNode {
  const [overlay] = useState(() => {
    const client = createChatOverlay({ storageKey: null });
    client.getStore().setState({ ...state });
    const idle = () => () => {};
    return {
      ...client,
      ...{ connect: idle, watchThreads: idle, startReading: idle },
      searchThreads: async () => ({ threads, nextPageToken: "" }),
      listGrants: async () => [],
      listMemories: async () => [],
    };
  });
  return (
    <section aria-label={scheme} style={{ width, height: 640, outline: "1px solid #8884", colorScheme: scheme }}>
      <ChatOverlayProvider overlay={overlay} locale="en-GB" components={hasExtras ? extras : undefined}>
        <ChatOverlay {...chat} />
      </ChatOverlayProvider>
    </section>
  );
}

const extras = {
  Header: (props: HeaderProps) => (
    <Header {...props}>
      <Button label="Help centre" />
      {props.children}
    </Header>
  ),
};
