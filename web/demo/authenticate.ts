import { createHash } from "node:crypto";
import { type Authenticate, authenticateKeys } from "sidecall/server";

/** For a demo only: any token is a user. A real app checks its own session or token here. */
export function userIdOf(authorization: string | null | undefined): string {
  const token = authorization?.match(/^Bearer +(.+)$/i)?.[1];
  // User ids are stored, and tokens must not be.
  return token ? createHash("sha256").update(token).digest("hex") : "guest";
}

/** Lets anyone talk to `agent`, but not to its subagents. Whoever brings a key is held to that key's rules. */
export function authenticateAnyone(agent: string): Authenticate {
  const byKey = authenticateKeys();
  return async (request, context) => {
    const user = (await byKey(request, context)) ?? { userId: userIdOf(request.headers.get("authorization")) };
    return { ...user, agents: user.agents ?? [agent] };
  };
}
