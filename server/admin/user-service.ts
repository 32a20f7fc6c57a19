import type { DeleteUserRequest, ExportUserRequest } from "../../gen/ts/sidecall/admin/v1/user_service_pb.js";
import { type Admin, reach } from "./admin.js";
import * as users from "./users.js";

const partBytes = 2 ** 20;

export async function* exportUser(admin: Admin, request: ExportUserRequest) {
  for await (const part of users.exportParts(admin.runtime, reachedUser(admin, request))) {
    const [path, data] =
      typeof part === "string" ? [users.textPath, Buffer.from(part)] : [part.path, await part.read()];
    let start = 0;
    do {
      yield { path, data: data.subarray(start, start + partBytes) };
      start += partBytes;
    } while (start < data.length);
  }
}

export async function deleteUser(admin: Admin, request: DeleteUserRequest) {
  const { sessionCount } = await users.deleteUser(admin.runtime, reachedUser(admin, request));
  return { sessionCount };
}

function reachedUser(admin: Admin, { userId, tenantId }: ExportUserRequest | DeleteUserRequest) {
  return { userId, tenantId: reach(admin, tenantId || undefined) };
}
