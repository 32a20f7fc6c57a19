import { timestampFromDate } from "@bufbuild/protobuf/wkt";
import {
  type CreateKeyRequest,
  type ListKeysRequest,
  type RevokeKeyRequest,
  KeyKind as WireKind,
} from "../../gen/ts/sidecall/admin/v1/key_service_pb.js";
import { nameOf } from "../../sdk/contract/wire-names.js";
import type { Key, KeyAccess } from "../access/keys.js";
import { quoted } from "../commands/checks.js";
import { pageSizeOf, readPageToken } from "../commands/paging.js";
import { InvalidValue } from "../refusal.js";
import { type Admin, reach } from "./admin.js";

const wireKinds = { publishable: WireKind.PUBLISHABLE, secret: WireKind.SECRET, management: WireKind.MANAGEMENT };

export async function createKey(admin: Admin, { key: asked }: CreateKeyRequest) {
  const kind = asked && nameOf(wireKinds, asked.kind);
  if (!kind) throw new InvalidValue("key.kind must be KEY_KIND_PUBLISHABLE, KEY_KIND_SECRET or KEY_KIND_MANAGEMENT");
  const unknown = asked.agents.find((agent) => !admin.runtime.agents.has(agent));
  if (unknown !== undefined) throw new InvalidValue(`agent ${quoted(unknown)} does not exist`);
  const { key, token } = await admin.keys.create({
    ...asked,
    kind,
    access: (asked.access || undefined) as KeyAccess | undefined,
    tenantId: reach(admin, asked.tenantId || undefined),
  });
  return { key: wireKey(key), token };
}

export async function listKeys(admin: Admin, { tenantId, pageSize, pageToken }: ListKeysRequest) {
  // Keys are never removed, and new ones go on the end, so a place in the list keeps its meaning.
  const start = Number(readPageToken(pageToken, /^(\d{1,10})$/)?.[0] ?? 0);
  const end = start + pageSizeOf(pageSize);
  const all = await admin.keys.list({ tenantId: reach(admin, tenantId) });
  return { keys: all.slice(start, end).map(wireKey), nextPageToken: end < all.length ? String(end) : "" };
}

export async function getOwnKey({ keys, keyId, tenantId }: Admin) {
  const key = (await keys.list({ tenantId })).find(({ id }) => id === keyId);
  return { key: key && wireKey(key) };
}

export async function revokeKey({ keys, tenantId }: Admin, { keyId }: RevokeKeyRequest) {
  return { key: wireKey(await keys.revoke(keyId, { tenantId })) };
}

function wireKey({ kind, agents, origins, createTime, revokeTime, ...key }: Key) {
  return {
    ...key,
    kind: wireKinds[kind],
    agents: [...agents],
    origins: [...origins],
    createTime: timestampFromDate(createTime),
    revokeTime: revokeTime && timestampFromDate(revokeTime),
  };
}
