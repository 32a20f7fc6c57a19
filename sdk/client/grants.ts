import { nameOf, wireScopes } from "../contract/wire-names.js";
import { wordsFromName } from "../contract/words.js";
import type { ApproveOptions, GrantCommands } from "./approvals.js";
import type { Core } from "./core.js";
import { ChatError } from "./errors.js";
import { readAsUser } from "./threads.js";

export function grantCommands(core: Core, agent: string | undefined): GrantCommands {
  const sessionId = (): string | undefined => core.conversation().bookmark.sessionId;
  return {
    async listGrants() {
      const { grants } = await readAsUser(core, () =>
        core.api.retrying("listGrants", { agent, sessionId: sessionId() }),
      );
      return grants.map(({ id, tool, title, covers, scope }) => ({
        id,
        tool,
        title: title || wordsFromName(tool),
        covers: covers || undefined,
        scope: nameOf(wireScopes, scope) ?? "user",
      }));
    },
    async revokeGrant(grantId) {
      await core.api.retrying("revokeGrant", { grantId, sessionId: sessionId() });
    },
  };
}

/** Plain JavaScript may pass anything, and a slip must not approve with less than was meant. */
export function approvalFields({ input, remember }: ApproveOptions = {}) {
  if (remember && !Object.hasOwn(wireScopes, remember)) {
    throw new ChatError("invalid", '`remember` must be "session" or "user".');
  }
  return { inputJson: JSON.stringify(input), remember: remember && wireScopes[remember] };
}
