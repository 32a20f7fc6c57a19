import { createHash, randomBytes } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { type Identity, IdentitySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import type { SessionState } from "../engine/state.js";
import { Refusal } from "../refusal.js";
import type { Journal } from "../runtime/journal.js";

/** Says who sent a request, or gives null to refuse it. The request has its URL and headers, and no body. */
export type Authenticate = (request: Request) => User | null | undefined | Promise<User | null | undefined>;

/** Refuses a user that could not be stored as it is, or that every caller would share by mistake. */
export function checkUser({ userId, tenantId = "" }: User): void {
  const isText = (value: unknown): boolean => typeof value === "string" && value.isWellFormed();
  if (!userId || !isText(userId) || !isText(tenantId)) {
    throw new TypeError("authenticate must return null, or { userId } with a string that is not empty");
  }
}

/** A repeat of a first message must find the session that it made, and nobody else's must. */
export function sessionIdFor({ tenantId = "", userId }: User, agent: string, key: string): string {
  const seed = key ? JSON.stringify([tenantId, userId, agent, key]) : randomBytes(32);
  return createHash("sha256").update(seed).digest("hex").slice(0, 32);
}

/** The one check of ownership. Someone else's session gets the same answer as a missing one. */
export async function ownedSession(journal: Journal, sessionId: string, user: User): Promise<SessionState> {
  if (!sessionId) throw new Refusal("session_id is required", Code.InvalidArgument);
  const state = /^[0-9a-f]{32}$/.test(sessionId) ? await journal.read(sessionId) : undefined;
  if (state?.identity?.userId === user.userId && state.identity.tenantId === (user.tenantId ?? "")) return state;
  throw missingSession();
}

export function missingSession(): Refusal {
  return new Refusal("session_id names no session of yours", Code.NotFound);
}

export function identityOf({ userId, tenantId, claims }: User, agent: string): Identity {
  return create(IdentitySchema, { agent, userId, tenantId, claimsJson: JSON.stringify(claims) });
}

/** The session's owner, as they were at their last command. */
export function userOf({ identity }: SessionState): User {
  const { userId = "", tenantId, claimsJson } = identity ?? {};
  return { userId, ...(tenantId && { tenantId }), ...(claimsJson && { claims: JSON.parse(claimsJson) }) };
}
