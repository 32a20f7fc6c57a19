import { setImmediate } from "node:timers";
import { Code, ConnectError } from "@connectrpc/connect";
import {
  compressedFlag,
  encodeEnvelope,
  pipe,
  transformSplitEnvelope,
  type UniversalHandler,
  type UniversalServerRequest,
} from "@connectrpc/connect/protocol";
import { compressionGzip } from "@connectrpc/connect-node";
import * as limits from "../../sdk/contract/limits.js";
import type { User } from "../../sdk/contract/tool.js";
import { userKey } from "../commands/service.js";
import { countBinaryFields, countJsonFields } from "../field-count.js";
import { takeTurn } from "../turns.js";
import { type BodyRoom, bodyInRoom, smallBodyBytes } from "./body-room.js";

/**
 * Waits for the user's turn to decode a large body. The turn lasts until the work that follows the decoding first waits
 * for something. `prepare` may be asynchronous, and is part of the turn.
 */
export async function inTurn<Result>(user: User, prepare: () => Result | Promise<Result>): Promise<Result> {
  const endTurn = await takeTurn(user);
  try {
    return await prepare();
  } finally {
    setImmediate(endTurn);
  }
}

export function checkFieldCount(count: number, max: number): void {
  if (count > max) throw new ConnectError(`the request has over ${max} fields and list items`, Code.InvalidArgument);
}

/**
 * Refuses a unary request that would be slow to decode, before Connect decodes it. Connect has no hook between
 * decompressing and decoding, so the body is decompressed here.
 */
export function withCheckedBody(handler: UniversalHandler, room: BodyRoom): UniversalHandler {
  const { maxBytes } = room;
  function handle(request: UniversalServerRequest) {
    const user = request.contextValues?.get(userKey) as User;
    const type = request.header.get("Content-Type") ?? "";
    const isGrpc = /^application\/grpc/i.test(type);
    const isGzip = request.header.get(isGrpc ? "Grpc-Encoding" : "Content-Encoding") === "gzip";
    const { open, readAll, shrinkTo, release } = bodyInRoom(room, user, request, isGzip);

    async function checked(sent: Uint8Array, isCompressed: boolean): Promise<Uint8Array> {
      if (!isCompressed) shrinkTo(sent.length);
      if (!isCompressed && sent.length <= smallBodyBytes) return sent;
      return inTurn(user, async () => {
        const bytes = isCompressed ? await compressionGzip.decompress(sent as Uint8Array<ArrayBuffer>, maxBytes) : sent;
        shrinkTo(bytes.length);
        checkFieldCount(countFields(bytes), limits.requestFields);
        return bytes;
      });
    }

    function countFields(bytes: Uint8Array): number {
      if (/^[^;]*json/i.test(type)) return countJsonFields(bytes, limits.requestFields);
      try {
        return countBinaryFields(handler.method.input, bytes, limits.requestFields);
      } catch (error) {
        throw new ConnectError(`the request is not valid protobuf: ${(error as Error).message}`, Code.InvalidArgument);
      }
    }

    async function* bare(): AsyncGenerator<Uint8Array> {
      yield await checked(await readAll(), isGzip);
    }

    async function* enveloped(): AsyncGenerator<Uint8Array> {
      for await (const { flags, data } of pipe(await open(), transformSplitEnvelope(maxBytes))) {
        const isCompressed = isGzip && (flags & compressedFlag) !== 0;
        yield encodeEnvelope(isCompressed ? flags & ~compressedFlag : flags, await checked(data, isCompressed));
      }
    }

    const header = new Headers(request.header);
    // Told the length, Connect would set that much memory aside before the body has room.
    header.delete("Content-Length");
    if (isGzip && !isGrpc) header.delete("Content-Encoding");
    return handler({ ...request, header, body: isGrpc ? enveloped() : bare() }).finally(release);
  }
  return Object.assign(handle, handler);
}
