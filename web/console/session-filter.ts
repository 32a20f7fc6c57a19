import { create } from "@bufbuild/protobuf";
import { type Timestamp, timestampFromDate } from "@bufbuild/protobuf/wkt";
import { type FindSessionsRequest, FindSessionsRequestSchema, Rating, RunState } from "sidecall/protocol";
import type { Route } from "./route.js";

/** What the address of the sessions page asks of the server. */
export function findRequestOf(query: Route["query"]): FindSessionsRequest {
  return create(FindSessionsRequestSchema, {
    query: query.q,
    agent: query.agent,
    userId: query.user,
    tenantId: query.tenant ?? (query.noTenant && ""),
    state: numberOf(RunState, "state", query.state),
    rating: numberOf(Rating, "rating", query.feedback),
    tool: query.tool,
    failedTool: Boolean(query.failedTool),
    failedRun: Boolean(query.failedRun),
    otherTool: Boolean(query.otherTool),
    usedModel: Boolean(query.usedModel),
    errorId: query.error,
    startTime: timestampOf(query.since),
    endTime: timestampOf(query.before),
    pageToken: query.from,
  });
}

function numberOf(names: Record<number, string>, kind: string, text: string | undefined): number {
  if (text && !names[Number(text)]) throw new Error(`"${text}" in this page's address is not a ${kind}`);
  return Number(text ?? 0);
}

function timestampOf(text: string | undefined): Timestamp | undefined {
  if (text && Number.isNaN(Date.parse(text))) throw new Error(`"${text}" in this page's address is not a time`);
  return text ? timestampFromDate(new Date(text)) : undefined;
}
