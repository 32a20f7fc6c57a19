import { type ReactNode, useState } from "react";
import { ChatOverlayProvider, createChatOverlay, type Memory, MemoryList } from "sidecall/react";
import { paneStyle } from "./stage.js";

/** Draws the list on a light page and on a dark one, with no server. */
export function MemoryStage({ memories }: { memories: Memory[] }): ReactNode {
  const [overlay] = useState(() => ({
    ...createChatOverlay({ storageKey: null }),
    connect: () => () => {},
    listMemories: async () => memories,
    clearMemory: async () => {},
  }));
  return (
    <main style={{ display: "flex", flexWrap: "wrap", gap: 16 }}>
      {["light", "dark"].map((scheme) => (
        <section key={scheme} aria-label={scheme} style={{ ...paneStyle, colorScheme: scheme }}>
          <ChatOverlayProvider overlay={overlay}>
            <MemoryList />
          </ChatOverlayProvider>
        </section>
      ))}
    </main>
  );
}
