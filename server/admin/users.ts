import { setImmediate as nextTurn } from "node:timers/promises";
import type { Attachment } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import type { User } from "../../sdk/contract/tool.js";
import { checkName } from "../access/identity.js";
import { erase } from "../engine/erase.js";
import { phaseOf } from "../engine/state.js";
import { InvalidValue } from "../refusal.js";
import { type ReadOptions, readRecords } from "../replay/records.js";
import { userGrantsOf } from "../runtime/grants.js";
import type { Services } from "../runtime/job.js";
import { withChildren } from "../runtime/relay.js";
import { memoriesOf } from "../runtime/states.js";
import type { Owner } from "../store/listings.js";
import { conversationText, grantText, headingText, pathOf, stateText } from "./user-text.js";

type Data = Pick<Services, "clock" | "store" | "journal">;

/** A file that the user has uploaded. */
export interface UserFile extends Pick<Attachment, "name" | "mediaType" | "size"> {
  /** What the export's text calls it. It is relative, and safe to write to. */
  path: string;
  /** Rejects if the file has been deleted since. */
  read(): Promise<Uint8Array>;
}

export interface UserExport {
  /** All of their conversations, as plain text. */
  text: string;
  files: UserFile[];
}

export const textPath = "conversations.txt";

export async function exportUser(data: Data, user: User, options?: ReadOptions): Promise<UserExport> {
  const whole: UserExport = { text: "", files: [] };
  for await (const part of exportParts(data, user, options)) {
    if (typeof part === "string") whole.text += part;
    else whole.files.push(part);
  }
  return whole;
}

/** The text in pieces, and then the files. Only one session is in memory at a time. */
export async function* exportParts(data: Data, user: User, options?: ReadOptions): AsyncGenerator<string | UserFile> {
  const { store, clock } = data;
  const owner = checkedOwner(user);
  const sessionIds = await sessionsOf(data, owner);
  const files: UserFile[] = [];
  yield headingText(owner, clock.now(), sessionIds.length);
  for (const memory of await memoriesOf(store, owner)) yield stateText("What the assistant remembers in", memory);
  for (const grant of await userGrantsOf(store, owner)) yield grantText(grant);
  for (const sessionId of await withChildren(store, sessionIds)) {
    // What has no name is a part of a file.
    const attachments = (await store.listAttachments(sessionId)).filter(({ name }) => name);
    yield* conversationText(sessionId, await readRecords(store, sessionId, options), attachments);
    for (const grant of (await data.journal.read(sessionId)).control.grants) yield grantText(grant);
    for (const attachment of attachments) {
      const { id, name, mediaType, size } = attachment;
      const path = pathOf(sessionId, attachment);
      const read = async (): Promise<Uint8Array> => {
        const bytes = await store.readAttachment(sessionId, id);
        if (!bytes) throw new Error(`${path} was deleted during the export.`);
        return bytes;
      };
      files.push({ path, name, mediaType, size, read });
    }
  }
  yield* files;
}

/** `isPurged` is as `Store.purge` says. */
export async function deleteUser(data: Data, user: User): Promise<{ sessionCount: number; isPurged: boolean }> {
  const sessionIds = await sessionsOf(data, checkedOwner(user));
  for (const id of await withChildren(data.store, sessionIds)) {
    // One that holds only an upload does not exist yet. Erasing it too means that one mechanism removes everything.
    await data.journal.update(id, (change) => {
      if (phaseOf(change.state) !== "deleted") erase(change);
    });
  }
  const isRevoked = await data.store.removeGrants(checkedOwner(user));
  // After the sessions, whose runs could write to a memory again.
  const isForgotten = await data.store.removeUserStates(checkedOwner(user));
  return { sessionCount: sessionIds.length, isPurged: (await data.store.purge()) && isForgotten && isRevoked };
}

function checkedOwner(user: User): Owner {
  const { userId, tenantId }: Partial<User> = Object(user);
  if (!userId) throw new InvalidValue("The user's id is required.");
  checkName("The user's id", userId);
  checkName("The tenant", tenantId ?? "");
  return { userId, tenantId: tenantId ?? "" };
}

/** Oldest first. They are looked for in the order of a session's life, so one that moves on meanwhile is still found. */
async function sessionsOf({ store, journal }: Data, owner: Owner): Promise<string[]> {
  const unlisted = await store.sessionsWithUploads(owner);
  for (const id of await store.unlisted()) {
    const { identity } = await journal.read(id);
    if (identity?.userId === owner.userId && identity.tenantId === owner.tenantId) unlisted.push(id);
    await nextTurn();
  }
  const listed = (await store.findListings(owner, Number.MAX_SAFE_INTEGER)).map(({ sessionId }) => sessionId);
  return [...new Set([...listed.reverse(), ...unlisted])];
}
