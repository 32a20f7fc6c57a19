import { timestampDate } from "@bufbuild/protobuf/wkt";
import type { ReactNode } from "react";
import type { ActivityPeriod, ToolActivity } from "sidecall/protocol";
import { inspect } from "./api.js";
import { Chart, maxSeries } from "./chart.js";
import { count, duration } from "./format.js";
import { AgentMenu, Menu, Table, When } from "./parts.js";
import { go, type Route } from "./route.js";
import { useLoaded } from "./use-loaded.js";

interface Range {
  label: string;
  periodHours: number;
  periodCount: number;
  time: Intl.DateTimeFormatOptions;
}

const day: Range = { label: "24 hours", periodHours: 1, periodCount: 24, time: { timeStyle: "short" } };

const ranges = new Map<string, Range>([
  ["", day],
  ["week", { label: "7 days", periodHours: 6, periodCount: 28, time: { weekday: "short", hour: "numeric" } }],
  ["month", { label: "30 days", periodHours: 24, periodCount: 30, time: { month: "short", day: "numeric" } }],
]);

export function ActivityPage({ query }: Route): ReactNode {
  const { periodHours, periodCount, time } = ranges.get(query.range ?? "") ?? day;
  const loaded = useLoaded(inspect.getActivity, { agent: query.agent, periodHours, periodCount });
  const choices = [...ranges].map(([value, { label }]): [string, string] => [value, label]);
  return (
    <>
      <h1>Activity</h1>
      <div className="filters">
        <AgentMenu value={query.agent} onChange={(agent) => go("activity", { ...query, agent })} />
        <Menu
          label="The last"
          value={query.range}
          choices={choices}
          onChange={(range) => go("activity", { ...query, range })}
        />
      </div>
      <When loaded={loaded}>{({ periods }) => <Charts periods={periods} time={time} />}</When>
    </>
  );
}

function Charts({ periods, time }: { periods: ActivityPeriod[]; time: Range["time"] }): ReactNode {
  const labels = periods.map(({ startTime }) =>
    startTime ? timestampDate(startTime).toLocaleString(undefined, time) : "",
  );
  const counted = (name: string, pick: (period: ActivityPeriod) => number) => ({
    name: `${count(sum(periods, pick))} ${name}`,
    values: periods.map((period) => pick(period) || undefined),
  });
  const tools = toolTotals(periods);
  const latencies = tools
    .filter(({ timedCalls }) => timedCalls > 0)
    .slice(0, maxSeries)
    .map(({ name }) => ({
      name: labelOf(name),
      values: periods.map((period) => meanOf(period.tools.find((tool) => tool.name === name))),
    }));
  const tokens = [counted("read", (each) => each.inputTokens), counted("written", (each) => each.outputTokens)];
  const errors = [
    counted("in tool calls", (each) => sum(each.tools, (tool) => tool.failedCalls)),
    counted("in runs", (each) => each.failedRuns),
  ];
  const steps = count(sum(periods, (each) => each.steps));
  return (
    <>
      <Chart title={`Tokens, in ${steps} model steps`} kind="bars" periods={labels} series={tokens} format={count} />
      <Chart title="Errors" kind="bars" periods={labels} series={errors} format={count} />
      <Chart title="Mean tool latency" kind="lines" periods={labels} series={latencies} format={duration} />
      <div className="card">
        <Table heads={["Tool", "Calls run", "Errors", "Mean", "Longest"]} empty="No tool has run in this time.">
          {tools.map((tool) => (
            <tr key={tool.name}>
              <td className="wide">{labelOf(tool.name)}</td>
              <td>{count(tool.timedCalls)}</td>
              <td>{count(tool.failedCalls)}</td>
              <td>{tool.timedCalls > 0 && duration(meanOf(tool) ?? 0)}</td>
              <td>{tool.timedCalls > 0 && duration(tool.maxMs)}</td>
            </tr>
          ))}
        </Table>
      </div>
    </>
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
      failedCalls: sum(own, (each) => each.failedCalls),
      timedCalls: sum(own, (each) => each.timedCalls),
      totalMs: sum(own, (each) => each.totalMs),
      maxMs: Math.max(...own.map((each) => each.maxMs)),
    };
  });
  return totals.sort((a, b) => b.timedCalls - a.timedCalls);
}

function labelOf(name: string): string {
  return name || "(not the agent's own)";
}

function meanOf(tool: ToolTotal | undefined): number | undefined {
  return tool?.timedCalls ? tool.totalMs / tool.timedCalls : undefined;
}

function sum<Each>(list: readonly Each[], pick: (each: Each) => number): number {
  return list.reduce((total, each) => total + pick(each), 0);
}
