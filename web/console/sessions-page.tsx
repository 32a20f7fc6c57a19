import type { CallOptions } from "@connectrpc/connect";
import type { ReactNode } from "react";
import { type FoundSession, Rating, RunState } from "sidecall/protocol";
import { inspect } from "./api.js";
import { choicesOf, dateAndTime, wordsOf } from "./format.js";
import { AgentMenu, any, Badge, Menu, onSubmit, Table, When } from "./parts.js";
import { go, hrefOf, type Route } from "./route.js";
import { findRequestOf } from "./session-filter.js";
import { listRefreshMs, useLoaded } from "./use-loaded.js";

const findSessions = (query: Route["query"], options: CallOptions) =>
  inspect.findSessions(findRequestOf(query), options);

export function SessionsPage({ query }: Route): ReactNode {
  const { from, ...filters } = query;
  const { agent, user, state, feedback } = filters;
  const filter = (changed: Route["query"]): void => go("sessions", { ...filters, ...changed });
  const found = useLoaded(findSessions, query, listRefreshMs);
  const search = onSubmit(({ user, id }) => (id ? go("session", { id }) : filter({ user })));
  return (
    <>
      <h1>Sessions</h1>
      <form className="filters" onSubmit={search}>
        <AgentMenu value={agent} onChange={(agent) => filter({ agent })} />
        <Menu
          label="State"
          value={state}
          choices={[any, ...choicesOf(RunState)]}
          onChange={(state) => filter({ state })}
        />
        <Menu
          label="Feedback"
          value={feedback}
          choices={[any, ...choicesOf(Rating)]}
          onChange={(feedback) => filter({ feedback })}
        />
        <label>
          User
          <input key={user} name="user" type="search" defaultValue={user} placeholder="A whole user id" />
        </label>
        <label>
          Session
          <input name="id" type="search" placeholder="Its id" />
        </label>
        <button type="submit">Search</button>
      </form>
      <When loaded={found}>
        {({ sessions, nextPageToken }) => (
          <>
            <div className="card">
              <Table heads={["Title", "Agent", "User", "State", "Feedback", "Updated"]} empty="No session matches.">
                {sessions.map((session) => (
                  <SessionRow key={session.summary?.id} {...session} />
                ))}
              </Table>
            </div>
            <nav className="pager" aria-label="Pages">
              {from && <a href={hrefOf("sessions", filters)}>Newest</a>}
              {nextPageToken && <a href={hrefOf("sessions", { ...filters, from: nextPageToken })}>Older</a>}
            </nav>
          </>
        )}
      </When>
    </>
  );
}

function SessionRow({ summary, userId, tenantId, rating }: FoundSession): ReactNode {
  return (
    <tr>
      <td className="wide" dir="auto">
        <a href={hrefOf("session", { id: summary?.id })}>{summary?.title || "Untitled"}</a>
      </td>
      <td>{summary?.agent}</td>
      <td>
        <UserLink userId={userId} tenantId={tenantId} />
      </td>
      <td>
        <Badge>{wordsOf(RunState, summary?.state ?? 0)}</Badge>
      </td>
      <td>{rating ? <Badge>{wordsOf(Rating, rating)}</Badge> : null}</td>
      <td className="muted">{dateAndTime(summary?.updateTime)}</td>
    </tr>
  );
}

export function UserLink({ userId, tenantId }: { userId: string; tenantId: string }): ReactNode {
  return (
    <>
      <a
        className="id"
        href={hrefOf("sessions", { user: userId, tenant: tenantId, noTenant: tenantId ? "" : "1" })}
        title={userId}
      >
        {userId}
      </a>
      {tenantId && <span className="muted"> in {tenantId}</span>}
    </>
  );
}
