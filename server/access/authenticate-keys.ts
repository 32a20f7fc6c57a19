import { createHash } from "node:crypto";
import querystring from "node:querystring";
import { Code } from "@connectrpc/connect";
import { ErrorReason } from "../../gen/ts/sidecall/v1/error_pb.js";
import { Refusal } from "../refusal.js";
import {
  type Authenticate,
  type AuthenticateContext,
  bearerOf,
  checkName,
  mayUse,
  type Principal,
  visitorPrefix,
} from "./identity.js";
import { isKeyToken, type Key } from "./keys.js";

export interface KeyAuthOptions {
  /** Says who a signed-in visitor is, from the bearer token that the page's `identify` sends. */
  identify?: Authenticate;
}

/**
 * Lets in those who bring a publishable or a secret key. Gives null for a request with no key.
 *
 * @example
 * const options = { agents, authenticate: authenticateKeys() };
 */
export function authenticateKeys({ identify }: KeyAuthOptions = {}): Authenticate {
  async function signedIn(request: Request, context: AuthenticateContext, key: Key) {
    if (!identify) throw unknown("this server takes no signed-in visitors: give authenticateKeys an `identify`");
    const user = await identify(request, context);
    if (!user) return null;
    // Otherwise one tenant's user 7 could take another tenant's public key, and be its user 7.
    if ((user.tenantId ?? "") !== key.tenantId) throw forbidden("the user's tenant is not the key's");
    if (String(user.userId).startsWith(visitorPrefix))
      throw forbidden(`a user's id may not start with ${visitorPrefix}`);
    return { userId: user.userId, claims: user.claims, agents: key.agents.filter((agent) => mayUse(user, agent)) };
  }

  return async (request, context): Promise<Principal | null> => {
    const { headers } = request;
    const token = keyTokenOf(headers);
    if (token === undefined) return null;
    const key = await chatKey(context, token, headers.get("Origin"));
    const scope = { tenantId: key.tenantId, keyId: key.id, agents: key.agents.length > 0 ? key.agents : undefined };
    if (key.kind === "secret") return { ...scope, userId: namedUser(headers), trusted: true };
    const bearer = bearerOf(headers);
    const user = bearer && bearer !== token ? await signedIn(request, context, key) : { userId: visitor(headers) };
    return user && { ...scope, ...user };
  };
}

export function keyTokenOf(headers: Headers): string | undefined {
  const bearer = bearerOf(headers);
  return headers.get("Sidecall-Key") ?? (isKeyToken(bearer) ? bearer : undefined);
}

/** The key that has this token, if it may chat from this origin. */
export async function chatKey(context: AuthenticateContext, token: string, origin: string | null): Promise<Key> {
  const key = await liveKey(context, token);
  if (key.kind === "management") throw forbidden("a management token cannot chat: use a publishable or secret key");
  if (key.kind === "secret") {
    if (origin) throw forbidden("a secret key must never be in a page: revoke it, and use a publishable key");
    return key;
  }
  if (!origin) throw forbidden("a publishable key needs the Origin header, which browsers send");
  if (!key.origins.includes(origin)) {
    throw forbidden(`this key may not be used from ${origin.slice(0, 100)}`, ErrorReason.ORIGIN_NOT_ALLOWED);
  }
  return key;
}

export async function liveKey({ findKey }: AuthenticateContext, token: string): Promise<Key> {
  const key = await findKey(token);
  if (!key) throw unknown("the key is not known", ErrorReason.KEY_UNKNOWN);
  if (key.revokeTime) throw unknown("the key has been revoked", ErrorReason.KEY_REVOKED);
  return key;
}

/** The visitor's own secret is all that ties them to their conversations, so only its hash is kept. */
function visitor(headers: Headers): string {
  const secret = headers.get("Sidecall-Visitor") ?? "";
  if (!/^[\w-]{22,128}$/.test(secret)) {
    throw unknown("Sidecall-Visitor must be a random secret of 22 to 128 letters, digits, - and _");
  }
  return visitorPrefix + createHash("sha256").update(secret).digest("hex").slice(0, 32);
}

function namedUser(headers: Headers): string {
  const userId = querystring.unescape(headers.get("Sidecall-User") ?? "");
  if (!userId) throw unknown("a secret key acts for a user: name one in Sidecall-User");
  checkName("Sidecall-User", userId);
  return userId;
}

function unknown(message: string, reason?: ErrorReason): Refusal {
  return new Refusal(message, Code.Unauthenticated, reason);
}

function forbidden(message: string, reason?: ErrorReason): Refusal {
  return new Refusal(message, Code.PermissionDenied, reason);
}
