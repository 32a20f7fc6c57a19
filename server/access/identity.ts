import { createHash, randomBytes } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { type Identity, IdentitySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { excess } from "../../sdk/contract/text-size.js";
import type { User } from "../../sdk/contract/tool.js";
import type { SessionState } from "../engine/state.js";
import { agentNameOf } from "../engine/state.js";
import { InvalidValue, Refusal } from "../refusal.js";
import type { Key } from "./keys.js";

/** A user, and what this request of theirs may do. */
export interface Principal extends User {
  /** The only agents that they reach. By default, all. */
  agents?: readonly string[];
  /** The request comes from the app's own backend, which may post. */
  trusted?: boolean;
  /** The key that let them in. Its limits apply, and revoking it ends their streams. */
  keyId?: string;
}

export interface Visiting extends Principal {
  /** For a visitor: a hash of their network, where that is known. */
  address?: string;
}

export interface AuthenticateContext {
  findKey(token: string): Promise<Key | undefined>;
}

/** Says who sent a request, or gives null to refuse it. The request has its URL and headers, and no body. */
export type Authenticate = (
  request: Request,
  context: AuthenticateContext,
) => Principal | null | undefined | Promise<Principal | null | undefined>;

/** Starts the id of each user who is known only by a secret that their browser made. */
export const visitorPrefix = "visitor:";

export function isVisitor({ userId, keyId }: Principal): boolean {
  return Boolean(keyId) && userId.startsWith(visitorPrefix);
}

export function bearerOf(headers: Headers): string {
  return /^Bearer +(.+)$/i.exec(headers.get("Authorization") ?? "")?.[1] ?? "";
}

/** For text that has a column of its own, where not every database takes every character. */
export function checkName(what: string, name: string): void {
  if (typeof name !== "string" || /[\p{Cc}\p{Cs}]/u.test(name) || excess(what, name, limits.nameBytes)) {
    throw new InvalidValue(`${what} must be text of at most ${limits.nameBytes} bytes, with no control characters`);
  }
}

/**
 * The user as plain data: the app's may be a database row, whose getters a copy would lose. Refuses one that could not
 * be stored as it is, or that every caller would share by mistake.
 */
export function checkedUser({ userId, tenantId, claims, agents, trusted, keyId }: Principal): Principal {
  try {
    if (!userId) throw new Error("userId is empty");
    if (agents !== undefined && !Array.isArray(agents)) throw new Error("agents is not a list");
    checkName("userId", userId);
    if (tenantId !== undefined) checkName("tenantId", tenantId);
    return { userId, tenantId, claims: claims ?? undefined, agents, trusted, keyId };
  } catch (cause) {
    // The fault is the app's. As an InvalidValue it would be blamed on the caller.
    throw new TypeError(`authenticate must return null, or { userId } with a string: ${(cause as Error).message}`);
  }
}

export function mayUse({ agents }: Principal, agent: string): boolean {
  return agents?.includes(agent) ?? true;
}

/** A repeat of a first message must find the session that it made, and nobody else's must. */
export function sessionIdFor({ tenantId = "", userId }: User, agent: string, key: string): string {
  const seed = key ? JSON.stringify([tenantId, userId, agent, key]) : randomBytes(32);
  return createHash("sha256").update(seed).digest("hex").slice(0, 32);
}

/** Lets a client tell one user from the next without learning who they are. */
export function userTagOf({ tenantId = "", userId }: User): string {
  return createHash("sha256")
    .update(JSON.stringify(["user tag", tenantId, userId]))
    .digest("base64url")
    .slice(0, 22);
}

/** A command belongs to whoever wrote it, whatever credentials it is sent with in the end. */
export function checkUserTag(user: User, userTag = ""): void {
  if (!userTag || userTag === userTagOf(user)) return;
  throw new Refusal("user_tag is another user's", Code.FailedPrecondition, ErrorReason.USER_CHANGED);
}

/** Other text must not reach the store, since not every database takes every character. */
export function isSessionId(text: string): boolean {
  return /^[0-9a-f]{32}$/.test(text);
}

/** The one check of ownership. Someone else's session gets the same answer as a missing one. */
export async function ownedSession(
  journal: { read(id: string): Promise<SessionState | undefined> },
  sessionId: string,
  user: Principal,
): Promise<SessionState> {
  if (!sessionId) throw new Refusal("session_id is required", Code.InvalidArgument);
  const state = isSessionId(sessionId) ? await journal.read(sessionId) : undefined;
  const isOwner = state?.identity?.userId === user.userId && state.identity.tenantId === (user.tenantId ?? "");
  // The user meets a subagent only in the session that started it.
  if (isOwner && mayUse(user, agentNameOf(state)) && (user.trusted || !state.identity?.parent)) return state;
  throw missingSession();
}

export function missingSession(): Refusal {
  return new Refusal("session_id names no session of yours", Code.NotFound);
}

export function identityOf({ userId, tenantId, claims, keyId, address }: Visiting, agent: string): Identity {
  return create(IdentitySchema, { agent, userId, tenantId, keyId, address, claimsJson: JSON.stringify(claims) });
}

/** The session's owner, as they were at their last command. */
export function userOf({ identity }: SessionState): User {
  const { userId = "", tenantId, claimsJson } = identity ?? {};
  return { userId, ...(tenantId && { tenantId }), ...(claimsJson && { claims: JSON.parse(claimsJson) }) };
}
