import type { CallOptions } from "@connectrpc/connect";
import type { ReactNode } from "react";
import { type FindSessionsResponse, type FoundSession, Rating, RunState } from "sidecall/protocol";
import { inspect } from "./api.js";
import { ExportMatching } from "./export-buttons.js";
import { Check, Field, Period, TenantField } from "./filters.js";
import { choicesOf, dateAndTime, shortTime, stateWords, wordsOf } from "./format.js";
import { AgentMenu, any, Badge, Menu, Table, useAgents, When } from "./parts.js";
import { amend, hrefOf, type Route } from "./route.js";
import { findRequestOf } from "./session-filter.js";
import { listRefreshMs, useLoaded } from "./use-loaded.js";

const findSessions = (query: Route["query"], options: CallOptions) =>
  inspect.findSessions(findRequestOf(query), options);

/** Filters that only a link sets. Each shows for as long as it applies. */
const linkedFilters = {
  usedModel: "A model answered",
  otherTool: "A page's own or unknown tool was called",
  noTenant: "No tenant",
};

export function SessionsPage({ query }: Route): ReactNode {
  const found = useLoaded(findSessions, query, listRefreshMs);
  return (
    <>
      <div className="heading">
        <h1>Sessions</h1>
        <ExportMatching query={query} />
      </div>
      <Filters query={query} />
      <IdLink id={pastedId(query)} />
      <When loaded={found}>{(page) => <Results page={page} query={query} />}</When>
    </>
  );
}

/** People paste ids where they would type words, often with the label that the chat shows: "Reference: …". */
function pastedId({ q = "" }: Route["query"]): string | undefined {
  return /(?<![\w-]|visitor:)(?:[0-9a-f]{12}|[0-9a-f]{32})(?![\w-])/.exec(q)?.[0];
}

function IdLink({ id }: { id: string | undefined }): ReactNode {
  if (!id) return null;
  return (
    <p className="card padded">
      {id.length === 12 ? (
        <a href={hrefOf("sessions", { error: id })}>Find the session with this error id</a>
      ) : (
        <a href={hrefOf("session", { id })}>Open the session with this id</a>
      )}
    </p>
  );
}

function Filters({ query }: Pick<Route, "query">): ReactNode {
  const tools = new Set(useAgents().flatMap(({ tools }) => tools.map(({ name }) => name)));
  const field = (label: string, name: string, placeholder = "any", list?: string): ReactNode => (
    <Field {...{ label, placeholder, list }} value={query[name]} changeOf={(text) => ({ [name]: text })} />
  );
  const menu = (label: string, name: string, names: Record<number, string>): ReactNode => (
    <Menu
      label={label}
      value={query[name]}
      choices={[any, ...choicesOf(names)]}
      onChange={(value) => amend({ [name]: value })}
    />
  );
  return (
    <search className="finder card padded">
      <div className="words">{field("Search", "q", "Words from a conversation, or an id")}</div>
      <Period query={query} />
      <AgentMenu value={query.agent} onChange={(agent) => amend({ agent })} />
      {menu("State", "state", RunState)}
      {menu("Feedback", "feedback", Rating)}
      {field("User", "user")}
      <TenantField value={query.tenant} />
      {field("Tool", "tool", "any", "tools")}
      {field("Error id", "error")}
      <datalist id="tools">
        {[...tools].sort().map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <div className="checks">
        <Check
          label={query.tool || query.otherTool ? "That tool failed" : "A tool failed"}
          name="failedTool"
          query={query}
        />
        <Check label="A run failed" name="failedRun" query={query} />
        {Object.entries(linkedFilters).map(
          ([name, label]) => query[name] && <Check key={name} {...{ label, name, query }} />,
        )}
        {Object.keys(query).some((name) => name !== "from") && <a href={hrefOf("sessions")}>Clear filters</a>}
      </div>
    </search>
  );
}

function Results({ page, query }: { page: FindSessionsResponse; query: Route["query"] }): ReactNode {
  const { sessions, nextPageToken, stillIndexing } = page;
  const { from, ...filters } = query;
  const empty = pastedId(query) ? "No message has these words. Try the link above." : "No session matches.";
  const total = `${sessions.length} ${sessions.length === 1 ? "session" : "sessions"}`;
  return (
    <>
      {stillIndexing && (
        <p className="note">
          Sessions from before the upgrade are still being indexed. Until then, only their agent, state, user and tenant
          find them.
        </p>
      )}
      <div className="card stacks">
        <Table heads={["Title", "User", "Agent", "State", "Feedback", "Updated"]} empty={empty}>
          {sessions.map((session) => (
            <SessionRow key={session.summary?.id} session={session} soughtRating={Number(query.feedback ?? 0)} />
          ))}
        </Table>
      </div>
      <nav className="pager" aria-label="Pages">
        <span className="muted" aria-live="polite">
          {sessions.length > 0 && (from || nextPageToken ? `${total} on this page` : total)}
        </span>
        {from && <a href={hrefOf("sessions", filters)}>Newest</a>}
        {nextPageToken && <a href={hrefOf("sessions", { ...filters, from: nextPageToken })}>Older</a>}
      </nav>
    </>
  );
}

function SessionRow({ session, soughtRating }: { session: FoundSession; soughtRating: number }): ReactNode {
  const { summary, userId, tenantId, rating: latest } = session;
  // The filter finds any rated answer, so the latest rating may be another.
  const rating = soughtRating || latest;
  return (
    <tr>
      <td className="wide">
        <a href={hrefOf("session", { id: summary?.id })} dir="auto">
          {summary?.title || "Untitled"}
        </a>
      </td>
      <td>
        <UserLink userId={userId} tenantId={tenantId} />
      </td>
      <td>{summary?.agent}</td>
      <td>
        <Badge>{stateWords(summary?.state, session.handoffState)}</Badge>
      </td>
      <td>
        {rating > 0 && <Badge>{wordsOf(Rating, rating)}</Badge>}
        {latest > 0 && latest !== rating && <span className="muted"> later {wordsOf(Rating, latest)}</span>}
      </td>
      <td className="muted" title={dateAndTime(summary?.updateTime)}>
        {shortTime(summary?.updateTime)}
      </td>
    </tr>
  );
}

/** Two tenants may each have a user with this id. */
export function UserLink({ userId, tenantId }: { userId: string; tenantId: string }): ReactNode {
  return (
    <span className="id">
      <a href={hrefOf("sessions", { user: userId, tenant: tenantId, noTenant: tenantId ? "" : "1" })}>{userId}</a>
      {tenantId && <span className="muted"> in {tenantId}</span>}
    </span>
  );
}
