import { create } from "@bufbuild/protobuf";
import { timestampFromMs, timestampMs } from "@bufbuild/protobuf/wkt";
import {
  type ActivityPeriod,
  ActivityPeriodSchema,
  type GetActivityRequest,
  type ToolActivity,
  ToolActivitySchema,
} from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { checkName } from "../access/identity.js";
import { InvalidValue } from "../refusal.js";
import { hourMs, quarterMs, type Sum, talliedHours } from "../store/tallies.js";
import { type Admin, reach } from "./admin.js";

/** The end of the year 9999, where timestamps end. */
const lastTime = 253_402_300_800_000;

export async function getActivity(admin: Admin, request: GetActivityRequest, signal: AbortSignal) {
  const times = request.boundaries.length > 0 ? givenBoundaries(request) : evenBoundaries(admin, request);
  checkName("tenant_id", request.tenantId ?? "");
  checkName("agent", request.agent);
  const filter = { tenantId: reach(admin, request.tenantId), agent: request.agent || undefined };
  await admin.activity.flush();
  const periods: ActivityPeriod[] = [];
  for (let at = 1; at < times.length && !signal.aborted; at++) {
    const [since = 0, before = 0] = times.slice(at - 1, at + 1);
    periods.push(periodOf(since, before, await admin.runtime.store.sumTallies({ ...filter, since, before })));
  }
  return { periods, currency: admin.activity.currency };
}

function givenBoundaries({ boundaries, periodHours, periodCount }: GetActivityRequest): number[] {
  if (periodHours || periodCount) throw new InvalidValue("give boundaries, or period_hours and period_count, not both");
  if (boundaries.length < 2 || boundaries.length > talliedHours + 1) {
    throw new InvalidValue(`boundaries must have from 2 to ${talliedHours + 1} times`);
  }
  const times = boundaries.map(timestampMs);
  if (times.some((time, at) => time % quarterMs !== 0 || time <= (times[at - 1] ?? -1) || time >= lastTime)) {
    throw new InvalidValue("boundaries must rise, and each must be on a quarter of an hour, from 1970 on");
  }
  return times;
}

function evenBoundaries({ runtime }: Admin, { periodHours, periodCount }: GetActivityRequest): number[] {
  const [hours, count] = [periodHours || 1, periodCount || 24];
  if (hours * count > talliedHours) {
    throw new InvalidValue(`period_hours times period_count is over the limit of ${talliedHours} hours`);
  }
  const firstHour = Math.floor(runtime.clock.now() / hourMs) + 1 - hours * count;
  return Array.from({ length: count + 1 }, (_, index) => (firstHour + index * hours) * hourMs);
}

function periodOf(since: number, before: number, sums: readonly Sum[]): ActivityPeriod {
  const byTool = new Map(sums.map((sum) => [`${sum.measure} ${sum.tool}`, sum]));
  const of = (measure: Sum["measure"], tool = "") =>
    byTool.get(`${measure} ${tool}`) ?? { count: 0, total: 0, highest: 0 };
  const toolOf = (name: string): ToolActivity => {
    const [failedCalls, timed] = [of("failedCall", name).count, of("callMs", name)];
    // 0.1.0 counted only the calls that failed or were timed.
    const calls = Math.max(of("call", name).count, failedCalls, timed.count);
    const times = { timedCalls: timed.count, totalMs: timed.total, maxMs: timed.highest };
    return create(ToolActivitySchema, { name, calls, failedCalls, ...times });
  };
  const ofCalls = sums.filter(({ measure }) => ["call", "failedCall", "callMs"].includes(measure));
  return create(ActivityPeriodSchema, {
    startTime: timestampFromMs(since),
    endTime: timestampFromMs(before),
    steps: of("inputTokens").count,
    inputTokens: of("inputTokens").total,
    cachedInputTokens: of("cachedInputTokens").total,
    outputTokens: of("outputTokens").total,
    timedSteps: of("firstTokenMs").count,
    totalFirstTokenMs: of("firstTokenMs").total,
    maxFirstTokenMs: of("firstTokenMs").highest,
    pricedSteps: of("cost").count,
    cost: of("cost").total,
    failedRuns: of("failedRun").count,
    tools: [...new Set(ofCalls.map(({ tool }) => tool))].sort().map(toolOf),
  });
}
