import type { Api, RequestOptions } from "./api.js";
import { isSameConversation, isUrgent, justWrittenMs, maxAgeMs, mustArrive } from "./commands.js";
import type { Conversation } from "./conversation.js";
import { ChatError, hasReason } from "./errors.js";
import type { Navigation } from "./navigation.js";
import type { Entry } from "./outbox.js";
import { unusableFields } from "./outcome.js";
import { afterRender, randomId, timeZone } from "./platform.js";
import type { ToolRegistry } from "./tool-registry.js";

export interface SenderOptions {
  api: Api;
  agent: string | undefined;
  clientId: string;
  registry: ToolRegistry;
  navigation: Navigation;
  conversation(): Conversation;
  saveStates(): Promise<void>;
  claimFor(callId: string, location: string): string | undefined;
  /** A command is going out for the current conversation. */
  onSending(): void;
}

type Reply = { cursor?: number; sessionId?: string };

/** The page may be unloading as a release goes out. */
const outlivingPage: RequestOptions = { fetch: (input, init) => fetch(input, { ...init, keepalive: true }) };

/** Gives the function that makes one try at an entry of the outbox, as the page is at that moment. */
export function createSender(options: SenderOptions) {
  const { api, agent, clientId, registry, navigation } = options;

  return async (
    { command, conversation: id, requestId, userTag, time }: Entry,
    signal: AbortSignal,
  ): Promise<string | undefined> => {
    const { method, fields } = command;
    if (method === "submitToolResult") await navigation.settled();
    if (!isUrgent(command) || method === "decideApproval") await afterRender();
    if (method !== "stopRun" && method !== "releaseToolCall") await options.saveStates();
    signal.throwIfAborted();
    // Checked last, since a page can be frozen in any of those waits.
    if (Date.now() - time >= maxAgeMs && !mustArrive(command)) {
      throw new ChatError("expired", "It waited for more than ten minutes.");
    }
    const current = (): Conversation | undefined =>
      isSameConversation(id, options.conversation().bookmark) ? options.conversation() : undefined;
    const from = current()?.cursor();
    const isCurrent = from !== undefined;
    const sessionId = id.sessionId ?? current()?.bookmark.sessionId;
    if (method === "updateManifest" && !sessionId) return undefined;
    if (isCurrent) options.onSending();

    const target = { requestId, userTag, ...(sessionId ? { sessionId } : { sessionKey: id.key }), agent };
    const claimId =
      method === "decideApproval" && fields.approved && options.claimFor(fields.callId ?? "", fields.location ?? "");
    // A conversation that was left hears a stranger's id. With this page's, the run's next calls would be kept for it, and
    // with none they would wait as if for curl.
    const describePage = (): object =>
      isUrgent(command) && !isCurrent
        ? { clientId: randomId() }
        : { clientId, manifest: { ...registry.manifestToSend(), takesGrants: isCurrent, timeZone: timeZone() } };
    const refreshUntil = userTag === undefined ? time + justWrittenMs : undefined;
    const request = (more: object): Promise<Reply> => {
      const how = method === "releaseToolCall" ? outlivingPage : { signal, refreshUntil };
      return api.once(method, { ...target, ...fields, ...(claimId && { claimId }), ...more }, how) as Promise<Reply>;
    };
    const reply = await request(method === "stopRun" || method === "releaseToolCall" ? {} : describePage())
      .catch((error) => {
        // A tool that is badly declared must not cost another tool its answer.
        if (isUrgent(command) && hasReason(error, "invalid-manifest")) return request({ clientId });
        throw error;
      })
      .catch((error) => {
        const hasRun = method === "submitToolResult" && fields.claimId;
        if (hasRun && hasReason(error, "invalid", "too-large")) return request({ clientId, ...unusableFields(error) });
        throw error;
      });
    current()?.acknowledged(reply, from ?? 0);
    return reply.sessionId ?? sessionId;
  };
}
