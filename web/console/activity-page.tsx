import { type Timestamp, timestampDate, timestampFromDate } from "@bufbuild/protobuf/wkt";
import type { CallOptions } from "@connectrpc/connect";
import type { ReactNode } from "react";
import type { ActivityPeriod, GetActivityResponse, ToolActivity } from "sidecall/protocol";
import { inspect } from "./api.js";
import { lastDays, lastHours } from "./calendar.js";
import { type Bar, Chart, Legend } from "./chart.js";
import { TenantField } from "./filters.js";
import { count, duration, exact, money, share } from "./format.js";
import { AgentMenu, Menu, Table, When } from "./parts.js";
import { amend, hrefOf, type Route } from "./route.js";
import { useLoaded } from "./use-loaded.js";

type Query = Route["query"];

interface Range {
  name: string;
  boundaries(now: Date): Date[];
  /** A longer range costs the server more to add up. */
  refreshMs: number;
  label: Intl.DateTimeFormatOptions;
  tip: Intl.DateTimeFormatOptions;
}

const hours: Range = {
  name: "24 hours",
  boundaries: (now) => lastHours(24, now),
  refreshMs: 5_000,
  label: { timeStyle: "short" },
  tip: { weekday: "short", hour: "numeric", minute: "2-digit" },
};

const days = (length: number): Range => ({
  name: `${length} days`,
  boundaries: (now) => lastDays(length, now),
  refreshMs: 30_000,
  label: { month: "short", day: "numeric" },
  tip: { weekday: "short", month: "short", day: "numeric" },
});

const ranges = new Map([
  ["", hours],
  ["week", days(7)],
  ["month", days(30)],
]);

const rangeOf = (key = ""): Range => ranges.get(key) ?? hours;

function getActivity({ agent, tenant, range }: Query, options: CallOptions) {
  const boundaries = rangeOf(range).boundaries(new Date()).map(timestampFromDate);
  return inspect.getActivity({ agent, tenantId: tenant, boundaries }, options);
}

export function ActivityPage({ query }: Route): ReactNode {
  const { agent, tenant } = query;
  const range = ranges.has(query.range ?? "") ? query.range : "";
  const loaded = useLoaded(getActivity, { agent, tenant, range }, rangeOf(range).refreshMs);
  const choices = [...ranges].map(([value, { name }]): [string, string] => [value, name]);
  return (
    <>
      <div className="heading">
        <h1>Activity</h1>
        <span className="muted">Times are in {Intl.DateTimeFormat().resolvedOptions().timeZone}</span>
      </div>
      <div className="filters">
        <Menu label="The last" value={range} choices={choices} onChange={(range) => amend({ range })} />
        <AgentMenu value={agent} onChange={(agent) => amend({ agent })} />
        <TenantField value={tenant} />
      </div>
      <When loaded={loaded}>{(activity) => <Figures activity={activity} range={rangeOf(range)} query={query} />}</When>
    </>
  );
}

const ofModels = { usedModel: "1" };

/** The tool with no name stands for all that are not the agent's own. */
const ofTool = (name: string): Query => (name ? { tool: name } : { otherTool: "1" });
const labelOf = (name: string): string => name || "(pages' own or unknown tools)";

function Figures({ activity, range, query }: { activity: GetActivityResponse; range: Range; query: Query }) {
  const { periods, currency } = activity;
  const sessionsOf = (filter: Query, within = periods): string =>
    hrefOf("sessions", {
      agent: query.agent,
      tenant: query.tenant,
      ...filter,
      since: dateOf(within[0]?.startTime).toISOString(),
      before: dateOf(within.at(-1)?.endTime).toISOString(),
    });
  const barsOf = (filter: Query, read: (period: ActivityPeriod) => [says: string, ...values: number[]]): Bar[] =>
    periods.map((period) => {
      const [[says, ...values], start] = [read(period), dateOf(period.startTime)];
      return {
        label: start.toLocaleString(undefined, range.label),
        tip: `${start.toLocaleString(undefined, range.tip)}: ${says}`,
        values,
        href: sessionsOf(filter, [period]),
      };
    });
  const tools = toolTotals(periods);
  const timedTools = tools.filter(({ timedCalls }) => timedCalls > 0).map(({ name }) => name);
  // A tool's name has no brackets, so its label can stand for it in the address.
  const timedTool = timedTools.find((name) => labelOf(name) === query.tool) ?? timedTools[0];
  const inCurrency = (value: number): string => money(value, currency);

  const tokens = barsOf(ofModels, ({ inputTokens, cachedInputTokens: cached, outputTokens }) => [
    `${exact(inputTokens)} read (${exact(cached)} cached), ${exact(outputTokens)} written`,
    Math.max(0, inputTokens - cached),
    cached,
    outputTokens,
  ]);
  const costs = (): Bar[] => barsOf(ofModels, ({ cost }) => [inCurrency(cost), cost]);
  const waits = barsOf(ofModels, ({ totalFirstTokenMs, timedSteps, maxFirstTokenMs }) =>
    timing(totalFirstTokenMs, timedSteps, maxFirstTokenMs),
  );
  const failedCalls = barsOf({ failedTool: "1" }, ({ tools }) => {
    const failed = sum(tools, "failedCalls");
    return [`${exact(failed)} of ${exact(sum(tools, "calls"))} failed`, failed];
  });
  const failedRuns = barsOf({ failedRun: "1" }, ({ failedRuns }) => [`${exact(failedRuns)} failed`, failedRuns]);
  const latencies = barsOf(ofTool(timedTool ?? ""), ({ tools }) => {
    const { totalMs = 0, timedCalls = 0, maxMs = 0 } = tools.find(({ name }) => name === timedTool) ?? {};
    return timing(totalMs, timedCalls, maxMs);
  });

  return (
    <>
      <Totals activity={activity} sessionsOf={sessionsOf} />
      <div className="charts">
        <Chart title="Tokens" bars={tokens} format={count} isCount>
          <Legend names={["read, not cached", "read, cached", "written"]} />
        </Chart>
        {currency && <Chart title="Cost" bars={costs()} format={inCurrency} />}
        <Chart title="Mean time to first token" bars={waits} format={duration} />
        <Chart title="Mean tool latency" bars={latencies} format={duration}>
          {timedTool !== undefined && (
            <Menu
              label="Of"
              value={labelOf(timedTool)}
              choices={timedTools.map((name) => [labelOf(name), labelOf(name)])}
              onChange={(tool) => amend({ tool }, { replace: true })}
            />
          )}
        </Chart>
        <Chart title="Failed tool calls" bars={failedCalls} format={count} isCount />
        <Chart title="Failed runs" bars={failedRuns} format={count} isCount />
      </div>
      <Tools tools={tools} sessionsOf={sessionsOf} />
    </>
  );
}

type SessionsOf = (filter: Query) => string;

function Totals({
  activity: { periods, currency },
  sessionsOf,
}: {
  activity: GetActivityResponse;
  sessionsOf: SessionsOf;
}) {
  const [steps, read, timed] = [sum(periods, "steps"), sum(periods, "inputTokens"), sum(periods, "timedSteps")];
  const cached = sum(periods, "cachedInputTokens");
  const unpriced = steps - sum(periods, "pricedSteps");
  const longest = Math.max(...periods.map((each) => each.maxFirstTokenMs));
  const tools = periods.flatMap(({ tools }) => tools);
  const total = (name: string, filter: Query, value: string, more?: string | false): ReactNode => (
    <a className="total card" href={sessionsOf(filter)}>
      <span>{name}</span> <b>{value}</b> <span>{more}</span>
    </a>
  );
  return (
    <div className="totals">
      {total("Tokens read", ofModels, count(read), read > 0 && `${count(cached)} cached (${share(cached, read)})`)}
      {total("Tokens written", ofModels, count(sum(periods, "outputTokens")), `in ${requests(steps)}`)}
      {currency &&
        total(
          "Cost",
          ofModels,
          money(sum(periods, "cost"), currency),
          unpriced > 0 && `${requests(unpriced)} had no price`,
        )}
      {total(
        "Time to first token",
        ofModels,
        timed > 0 ? duration(sum(periods, "totalFirstTokenMs") / timed) : "–",
        timed > 0 && `mean; longest ${duration(longest)}`,
      )}
      {total(
        "Failed tool calls",
        { failedTool: "1" },
        count(sum(tools, "failedCalls")),
        `of ${count(sum(tools, "calls"))}`,
      )}
      {total("Failed runs", { failedRun: "1" }, count(sum(periods, "failedRuns")))}
    </div>
  );
}

function Tools({ tools, sessionsOf }: { tools: ToolTotal[]; sessionsOf: SessionsOf }): ReactNode {
  return (
    <div className="card numbers">
      <Table heads={["Tool", "Calls", "Errors", "Mean", "Longest"]} empty="No tool was called in this time.">
        {tools.map(({ name, calls, failedCalls, timedCalls, totalMs, maxMs }) => (
          <tr key={name}>
            <td className="wide">{labelOf(name)}</td>
            <td>
              <a href={sessionsOf(ofTool(name))} aria-label={`Calls of ${labelOf(name)}: ${exact(calls)}`}>
                {exact(calls)}
              </a>
            </td>
            <td>
              {failedCalls > 0 ? (
                <a
                  href={sessionsOf({ ...ofTool(name), failedTool: "1" })}
                  aria-label={`Errors of ${labelOf(name)}: ${exact(failedCalls)} (${share(failedCalls, calls)})`}
                >
                  {exact(failedCalls)} ({share(failedCalls, calls)})
                </a>
              ) : (
                0
              )}
            </td>
            <td>{timedCalls > 0 ? duration(totalMs / timedCalls) : "–"}</td>
            <td>{timedCalls > 0 ? duration(maxMs) : "–"}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

type ToolTotal = Omit<ToolActivity, "$typeName">;

/** Over all of the periods, the busiest first. */
function toolTotals(periods: ActivityPeriod[]): ToolTotal[] {
  const all = periods.flatMap(({ tools }) => tools);
  const totals = [...new Set(all.map(({ name }) => name))].map((name) => {
    const own = all.filter((tool) => tool.name === name);
    return {
      name,
      calls: sum(own, "calls"),
      failedCalls: sum(own, "failedCalls"),
      timedCalls: sum(own, "timedCalls"),
      totalMs: sum(own, "totalMs"),
      maxMs: Math.max(...own.map((each) => each.maxMs)),
    };
  });
  return totals.sort((a, b) => b.calls - a.calls);
}

/** A mean under 1 ms is drawn as 1, so that it still has a bar. */
function timing(totalMs: number, times: number, maxMs: number): [says: string, meanMs: number] {
  if (times === 0) return ["", 0];
  return [`${duration(totalMs / times)}, longest ${duration(maxMs)}`, Math.max(1, totalMs / times)];
}

function requests(value: number): string {
  return `${count(value)} ${value === 1 ? "request" : "requests"}`;
}

function dateOf(time: Timestamp | undefined): Date {
  return time ? timestampDate(time) : new Date(0);
}

function sum<Field extends string>(list: readonly Record<Field, number>[], field: Field): number {
  return list.reduce((total, each) => total + each[field], 0);
}
