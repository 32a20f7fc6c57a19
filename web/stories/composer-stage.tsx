import { type ReactNode, useState } from "react";
import {
  Button,
  ChatComposer,
  ChatOverlayProvider,
  type ChatState,
  createChatOverlay,
  type Menus,
} from "sidecall/react";
import { paneStyle } from "./stage.js";

export interface ComposerStory {
  args: { state: Partial<ChatState>; hasButtons?: boolean };
}

const menus: Menus = {
  "@": [
    { type: "customer", id: "7", label: "Ann Lee", description: "Berlin" },
    { type: "customer", id: "8", label: "Anton Roy", description: "Lyon" },
  ],
  "/": [{ type: "command", id: "refund", label: "refund", description: "Pay an order back" }],
};

/** Draws the composer on a light page and on a dark one, with no server. A menu shows while its field has the focus. */
export function ComposerStage(args: ComposerStory["args"]): ReactNode {
  return (
    <main key={JSON.stringify(args)} style={{ display: "flex", flexWrap: "wrap", gap: 16 }}>
      <Pane scheme="light" {...args} />
      <Pane scheme="dark" {...args} />
    </main>
  );
}

function Pane({ scheme, state, hasButtons }: ComposerStory["args"] & { scheme: "light" | "dark" }): ReactNode {
  const [overlay] = useState(() => {
    const client = createChatOverlay({ storageKey: null });
    client.setDraft(state.draft ?? "", state);
    client.getStore().setState(state);
    return { ...client, connect: () => () => {}, sendDraft: async () => client.setDraft("") };
  });
  const buttons = hasButtons && {
    startButtons: <Button label="Mention" onClick={() => overlay.setDraft("@")} />,
    endButtons: <Button label="Clear" onClick={() => overlay.setDraft("")} />,
  };
  return (
    <section aria-label={scheme} style={{ ...paneStyle, paddingTop: 110, colorScheme: scheme }}>
      <ChatOverlayProvider overlay={overlay}>
        <ChatComposer menus={menus} {...buttons} />
      </ChatOverlayProvider>
    </section>
  );
}
