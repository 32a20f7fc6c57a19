import { create } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import {
  type ActivityPeriod,
  ActivityPeriodSchema,
  type GetActivityRequest,
  ToolActivitySchema,
} from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { checkName } from "../access/identity.js";
import { InvalidValue } from "../refusal.js";
import { hourMs, type Sum, talliedHours } from "../store/tallies.js";
import { type Admin, reach } from "./admin.js";

export async function getActivity(admin: Admin, request: GetActivityRequest) {
  const periodHours = request.periodHours || 1;
  const length = request.periodCount || 24;
  if (periodHours * length > talliedHours) {
    throw new InvalidValue(`period_hours times period_count is over the limit of ${talliedHours} hours`);
  }
  checkName("tenant_id", request.tenantId ?? "");
  checkName("agent", request.agent);
  const filter = { tenantId: reach(admin, request.tenantId), agent: request.agent || undefined };
  const firstHour = Math.floor(admin.runtime.clock.now() / hourMs) + 1 - periodHours * length;
  const periods = Array.from({ length }, (_, index) =>
    create(ActivityPeriodSchema, { startTime: timestampFromMs((firstHour + index * periodHours) * hourMs) }),
  );
  await admin.activity.flush();
  for (const sum of await admin.runtime.store.sumTallies({ ...filter, firstHour, periodHours })) {
    const period = periods[sum.period];
    if (period) addTo(period, sum);
  }
  return { periods };
}

function addTo(period: ActivityPeriod, { measure, tool: name, count, total, highest }: Sum): void {
  if (measure === "inputTokens") Object.assign(period, { steps: count, inputTokens: total });
  else if (measure === "outputTokens") period.outputTokens = total;
  else if (measure === "failedRun") period.failedRuns = count;
  else {
    if (period.tools.at(-1)?.name !== name) period.tools.push(create(ToolActivitySchema, { name }));
    const fields =
      measure === "callMs" ? { timedCalls: count, totalMs: total, maxMs: highest } : { failedCalls: count };
    Object.assign(period.tools.at(-1) ?? {}, fields);
  }
}
