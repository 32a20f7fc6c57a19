import { linkFromStub } from "../../sdk/client/connect-link.js";
import { createOverlay } from "../../sdk/client/overlay.js";
import type { ChatState } from "../../sdk/client/state.js";
import type { ChatOverlayClient, ChatOverlayOptions } from "../../sdk/client/types.js";
import type { Principal } from "../access/identity.js";
import type { Agent } from "../agents/agent.js";
import { createSidecall, type Sidecall, type SidecallOptions } from "../sidecall.js";

export interface TestChatOptions
  extends Pick<SidecallOptions, "guards" | "limits" | "logger" | "onEvent" | "telemetry">,
    Pick<ChatOverlayOptions, "widgets"> {
  /** The agent's name, which an export records. Defaults to "assistant". */
  name?: string;
  /** The agents that its `agentTool`s name. */
  subagents?: Record<string, Agent>;
  /** Who is chatting. Defaults to `{ userId: "test" }`. */
  user?: Principal;
}

export interface TestChat {
  /** The page's client. Register tools on it, or give it to `ChatOverlayProvider`. */
  overlay: ChatOverlayClient;
  sidecall: Sidecall;
  /** Sends a message, and gives the state once the run has ended or waits for a person. */
  say(text: string): Promise<ChatState>;
  /** The conversation so far, unmasked, for `replay`. */
  export(): Promise<string>;
  close(): Promise<void>;
}

/**
 * A whole server in memory, and a client that reaches it with no port and no browser.
 *
 * @example
 * const chat = createTestChat(agent);
 * const { items } = await chat.say("Hello");
 * await chat.close();
 */
export function createTestChat(agent: Agent, options: TestChatOptions = {}): TestChat {
  const { name = "assistant", user = { userId: "test" }, widgets = agent.widgets, subagents, ...more } = options;
  const authenticate = (): Principal => user;
  const sidecall = createSidecall({
    ...more,
    agents: { ...subagents, [name]: agent },
    authenticate,
    database: ":memory:",
  });
  const overlay = createOverlay(linkFromStub(sidecall.as(user)), { agent: name, widgets, storageKey: null });
  return {
    overlay,
    sidecall,
    async say(text) {
      await overlay.send(text);
      return overlay.whenIdle();
    },
    async export() {
      const { sessionId } = await overlay.whenIdle();
      if (!sessionId) throw new Error("There is nothing to export until a message has been sent.");
      return sidecall.exportSession(sessionId, { unmasked: true });
    },
    close() {
      overlay.dispose();
      return sidecall.close();
    },
  };
}
