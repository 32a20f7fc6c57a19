import { createHash, randomBytes } from "node:crypto";
import { Code } from "@connectrpc/connect";
import { type Clock, systemClock } from "../clock.js";
import { InvalidValue, Refusal } from "../refusal.js";
import type { KeyFilter, KeyTable, StoredKey } from "../store/keys.js";
import { checkName } from "./identity.js";
import { checkOrigin } from "./origins.js";

/** For a page, for a backend, or for the admin services. */
export type KeyKind = "publishable" | "secret" | "management";

/** To read conversations, events and charts; or also to take over, reply and hand back. */
export type KeyAccess = "read" | "reply";

export interface NewKey {
  kind: KeyKind;
  /** The tenant of each user that it lets in. A management token with none reaches every tenant. */
  tenantId?: string;
  /** A label for people. */
  name?: string;
  /** The agents that it reaches. Required for a publishable key. For a secret key, none means all. */
  agents?: readonly string[];
  /** The sites that may use a publishable key, such as "https://shop.example". */
  origins?: readonly string[];
  /** Limits a management token. By default, it may do everything. */
  access?: KeyAccess;
}

export interface Key extends Required<Omit<NewKey, "access">>, Pick<NewKey, "access"> {
  /** The start of its token, and no secret. */
  id: string;
  createTime: Date;
  revokeTime: Date | undefined;
}

export interface Keys {
  /** Only a hash of the token is stored, so it cannot be read again. */
  create(key: NewKey): Promise<{ key: Key; token: string }>;
  /** Oldest first, revoked ones too. */
  list(filter?: { tenantId?: string }): Promise<Key[]>;
  /** Refuses the key from now on, and ends its open streams on every server. Takes its id or its token. */
  revoke(idOrToken: string, filter?: { tenantId?: string }): Promise<Key>;
}

export interface KeyRing extends Keys {
  /** The key that has this token, revoked or not. */
  find(token: string): Promise<Key | undefined>;
  /** Whether any key names it. A revoked one counts, so that its page can read why it is refused. */
  namesOrigin(origin: string): Promise<boolean>;
  revokedSince(time: number): Promise<string[]>;
}

const prefixes = { publishable: "pk", secret: "sk", management: "mk" };

export function isKeyToken(token: string): boolean {
  return /^[psm]k_[0-9a-f]{12}_[\w-]{32}$/.test(token);
}

export function createKeys(store: KeyTable, clock: Clock = systemClock): KeyRing {
  const select = async (filter: KeyFilter): Promise<Key[]> => (await store.findKeys(filter)).map(keyFromStored);
  const find = async (token: string): Promise<Key | undefined> => (await select({ hash: hashOf(token) }))[0];
  // Keys are never removed or changed, so this cannot go stale.
  const namedOrigins = new Set<string>();

  return {
    async create({ kind, tenantId = "", name = "", agents = [], origins = [], access }) {
      checkKey({ kind, tenantId, name, agents, origins, access });
      const id = `${prefixes[kind]}_${randomBytes(6).toString("hex")}`;
      const token = `${id}_${randomBytes(24).toString("base64url")}`;
      const stored = { id, kind, tenantId, name, agents, origins, access: access ?? "", createTime: clock.now() };
      await store.addKey(stored, hashOf(token));
      return { key: (await find(token)) as Key, token };
    },
    async list({ tenantId } = {}) {
      checkName("The tenant", tenantId ?? "");
      return select({ tenantId });
    },
    async revoke(given, { tenantId } = {}) {
      const [key] = await select(/^[psm]k_[0-9a-f]{12}$/.test(given) ? { id: given } : { hash: hashOf(given) });
      // What was given is not quoted, since it may be a secret.
      if (!key || (tenantId ?? key.tenantId) !== key.tenantId)
        throw new Refusal("No key has that id or token.", Code.NotFound);
      const now = clock.now();
      await store.revokeKey(key.id, now);
      return { ...key, revokeTime: key.revokeTime ?? new Date(now) };
    },
    find,
    async namesOrigin(origin) {
      if (namedOrigins.has(origin)) return true;
      if ((await select({ origin })).length > 0) namedOrigins.add(origin);
      return namedOrigins.has(origin);
    },
    revokedSince: async (time) => (await select({ revokedSince: time })).map(({ id }) => id),
  };
}

function checkKey({
  kind,
  tenantId,
  name,
  agents,
  origins,
  access,
}: Omit<Key, "id" | "createTime" | "revokeTime">): void {
  if (!Object.hasOwn(prefixes, kind)) throw new InvalidValue("A key's kind is publishable, secret or management.");
  if (!Array.isArray(agents) || !Array.isArray(origins)) throw new InvalidValue("Agents and origins must be lists.");
  checkName("The tenant", tenantId);
  checkName("The name", name);
  for (const agent of agents) checkName("An agent", agent);
  for (const origin of origins) checkOrigin(origin);
  if (kind === "publishable" && (agents.length === 0 || origins.length === 0)) {
    throw new InvalidValue("A publishable key needs at least one agent and one origin.");
  }
  if (kind !== "publishable" && origins.length > 0) throw new InvalidValue("Only a publishable key has origins.");
  if (kind === "management" && agents.length > 0) throw new InvalidValue("A management token has no agents.");
  if (access === undefined) return;
  if (kind !== "management") throw new InvalidValue("Only a management token has an access.");
  if (access !== "read" && access !== "reply") throw new InvalidValue("A token's access is read or reply.");
}

// A token is 192 random bits, so a slow hash would add nothing.
function hashOf(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

function keyFromStored({ kind, access, createTime, revokeTime, ...key }: StoredKey): Key {
  return {
    ...key,
    kind: kind as KeyKind,
    ...(access && { access: access as KeyAccess }),
    createTime: new Date(createTime),
    revokeTime: revokeTime === undefined ? undefined : new Date(revokeTime),
  };
}
