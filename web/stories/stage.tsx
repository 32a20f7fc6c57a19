import { type ReactNode, useState } from "react";
import {
  AssistantMessage,
  type ChatOverlayClient,
  ChatOverlayProvider,
  createChatOverlay,
  type MessageItem,
  type ToolCallItem,
  ToolCallOutlet,
  type ToolOutcome,
  type WidgetItem,
  WidgetOutlet,
} from "sidecall/react";
import { AskForSize, widgets } from "./samples.js";

type Item = MessageItem | ToolCallItem | WidgetItem;

export interface Story {
  args: { item: Item };
}

/** Draws an item twice, on a light page and on a dark one. */
export function Stage({ item }: Story["args"]): ReactNode {
  return (
    // The key starts both panes afresh when the item is edited in Storybook's controls.
    <main key={JSON.stringify(item)} style={{ display: "flex", flexWrap: "wrap", gap: 16 }}>
      <Pane scheme="light" initial={item} />
      <Pane scheme="dark" initial={item} />
    </main>
  );
}

export const paneStyle = {
  flex: "0 1 368px",
  padding: 16,
  border: "1px solid #8884",
  borderRadius: 12,
  background: "Canvas",
  color: "CanvasText",
};

function Pane({ scheme, initial }: { scheme: "light" | "dark"; initial: Item }): ReactNode {
  const [item, setItem] = useState(initial);
  const [overlay] = useState(() => offlineOverlay((change) => setItem({ ...initial, ...change } as Item)));
  return (
    <section aria-label={scheme} style={{ ...paneStyle, colorScheme: scheme }}>
      <ChatOverlayProvider overlay={overlay}>
        <AskForSize />
        {item.type === "message" && <AssistantMessage item={item} />}
        {item.type === "tool" && <ToolCallOutlet item={item} />}
        {item.type === "widget" && <WidgetOutlet item={item} />}
      </ChatOverlayProvider>
    </section>
  );
}

/** An overlay with no server: a person's answer changes the call at once. */
function offlineOverlay(update: (change: Partial<ToolCallItem>) => void): ChatOverlayClient {
  const overlay = createChatOverlay({ widgets, storageKey: null });
  return {
    ...overlay,
    approve: async () => update({ status: "executing", approved: true }),
    deny: async () => update({ status: "denied", approved: false }),
    cancelCall: async () => update({ status: "cancelled" }),
    undoStateCall: async () => update({ stateCall: { name: "memory", scope: "user", readVersion: 0, undone: true } }),
    tools: { ...overlay.tools, submitResult: async (_, outcome) => update(settledBy(outcome)) },
  };
}

function settledBy(outcome: ToolOutcome): Partial<ToolCallItem> {
  if ("result" in outcome) return { status: "succeeded", result: outcome.result };
  return { status: "denied" in outcome ? "denied" : "cancelled" };
}
