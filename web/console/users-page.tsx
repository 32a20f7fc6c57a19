import { zipSync } from "fflate";
import { type ReactNode, useState } from "react";
import { inspect, users } from "./api.js";
import { download } from "./download.js";
import { sessionCount } from "./export-buttons.js";
import { onSubmit, Problem, When } from "./parts.js";
import { type Rights, useRights } from "./rights.js";
import { go, hrefOf, type Route } from "./route.js";
import { listRefreshMs, useAction, useLoaded } from "./use-loaded.js";

/** An id in one tenant. An empty tenant is none. */
interface User {
  userId: string;
  tenantId: string;
}

export function userHref({ userId, tenantId }: User): string {
  return hrefOf("users", { user: userId, tenant: tenantId });
}

export function UsersPage({ query }: Route): ReactNode {
  const rights = useRights();
  if (!rights) return <p className="muted">Loading…</p>;
  // The server reads an empty tenant as the token's own, and the page must name the user whom the server will.
  const user = { userId: query.user ?? "", tenantId: query.tenant ?? rights.tenantId };
  return (
    <div key={userHref(user)} className="users">
      <h1>Users</h1>
      <form className="filters" onSubmit={onSubmit(({ user, tenant }) => go("users", { user, tenant }))}>
        <label>
          User
          <input name="user" required defaultValue={user.userId} placeholder="A whole user id" />
        </label>
        <label>
          Tenant
          <input name="tenant" defaultValue={user.tenantId} placeholder="None" readOnly={rights.tenantId !== ""} />
        </label>
        <button type="submit">Look up</button>
      </form>
      {user.userId ? (
        <UserData user={user} rights={rights} />
      ) : (
        <p className="muted">Look up a user who has asked for their data, or for it to be deleted.</p>
      )}
    </div>
  );
}

function UserData({ user, rights }: { user: User; rights: Rights }): ReactNode {
  const { userId, tenantId } = user;
  const own = useLoaded(inspect.findSessions, { userId, tenantId, pageSize: 200 }, listRefreshMs);
  const namesakes = useLoaded(inspect.findSessions, { userId, pageSize: 200 }).value?.sessions ?? [];
  const otherTenants = [...new Set(namesakes.map((each) => each.tenantId))].filter((each) => each !== tenantId);
  const listHref = hrefOf("sessions", { user: userId, tenant: tenantId, noTenant: tenantId ? "" : "1" });
  return (
    <When loaded={own}>
      {({ sessions, nextPageToken }) => (
        <>
          <section className="card padded" aria-label="Who">
            <h2>
              <Name {...user} />
            </h2>
            <p>
              <a href={listHref}>
                {nextPageToken && "More than "}
                {sessionCount(sessions.length)}
              </a>
            </p>
            {otherTenants.length > 0 && (
              <p className="muted">
                Nothing here touches the other users who have this id:
                {otherTenants.map((tenantId) => (
                  <a key={tenantId} className="namesake" href={userHref({ userId, tenantId })}>
                    <Name userId={userId} tenantId={tenantId} />
                  </a>
                ))}
              </p>
            )}
          </section>
          <ExportUser user={user} />
          {rights.mayManage && <DeleteUser user={user} onDeleted={own.reload} />}
        </>
      )}
    </When>
  );
}

function Name({ userId, tenantId }: User): ReactNode {
  return (
    <span className="id">
      <bdi>{userId}</bdi> {tenantId ? "in " : "with no tenant"}
      <bdi>{tenantId}</bdi>
    </span>
  );
}

function ExportUser({ user }: { user: User }): ReactNode {
  const action = useAction();
  return (
    <section className="card padded" aria-label="Export">
      <h2>Export</h2>
      <p>
        A zip file with their conversations as text for a person to read, and their files. Sensitive payloads are
        masked.
      </p>
      <Problem text={action.error} />
      <button type="button" aria-disabled={action.isBusy} onClick={() => action.run(() => saveZip(user))}>
        {action.isBusy ? "Exporting…" : "Export their data"}
      </button>
    </section>
  );
}

async function saveZip(user: User): Promise<void> {
  const parts = new Map<string, BlobPart[]>();
  for await (const { path, data } of users.exportUser(user)) {
    parts.set(path, [...(parts.get(path) ?? []), data.slice()]);
  }
  const files: Record<string, Uint8Array> = {};
  for (const [path, own] of parts) files[path] = new Uint8Array(await new Blob(own).arrayBuffer());
  const name = [user.tenantId, user.userId].filter(Boolean).join("-").slice(0, 100);
  download(`${name}.zip`, [zipSync(files, { level: 1 }).slice()], "application/zip");
}

function DeleteUser({ user, onDeleted }: { user: User; onDeleted(): void }): ReactNode {
  const action = useAction();
  const [typed, setTyped] = useState("");
  const [deletedCount, setDeletedCount] = useState<number>();
  const isConfirmed = typed.trim().toLowerCase() === "delete";
  async function erase(): Promise<void> {
    setDeletedCount(undefined);
    setDeletedCount((await users.deleteUser(user)).sessionCount);
    setTyped("");
    onDeleted();
  }
  return (
    <section className="card padded" aria-label="Delete">
      <h2>Delete</h2>
      <p>
        Deletes all that is stored of{" "}
        <b>
          <Name {...user} />
        </b>
        : sessions, files, memories and “always allow” choices. This cannot be undone.
      </p>
      <Problem text={action.error && `${action.error} Some of the data may remain, so try again.`} />
      <form className="filters" onSubmit={onSubmit(() => isConfirmed && action.run(erase))}>
        <label>
          Type “delete” to confirm
          <input value={typed} autoComplete="off" onChange={(event) => setTyped(event.target.value)} />
        </label>
        <button type="submit" className="danger" disabled={!isConfirmed || action.isBusy}>
          Delete this user
        </button>
      </form>
      {deletedCount !== undefined && (
        <p role="status">Deleted {sessionCount(deletedCount)}, and all else of this user's.</p>
      )}
    </section>
  );
}
