import { type ActivityDeltaEvent, type ActivitySnapshotEvent, EventType } from "@ag-ui/core";
import { ItemState } from "../../../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../../../sdk/contract/limits.js";
import { validateJson } from "../../../agents/validate.js";
import { endWidget } from "../../../engine/step.js";
import { stringifyJson } from "../../../json.js";
import { InvalidValue } from "../../../refusal.js";
import type { Job } from "../../../runtime/job.js";
import { type Queued, resultOf } from "../../../runtime/output.js";
import { withinTime } from "../../../runtime/step-time.js";
import { tooLarge } from "./faults.js";
import { patched } from "./patch.js";

interface Activity {
  content: unknown;
  added?: Queued<number>;
}

/** Shows each activity whose type names one of the agent's widgets, whenever its content is valid props. */
export function createActivities(job: Job) {
  const activities = new Map<string, Activity>();
  let written = 0;

  return async (event: ActivitySnapshotEvent | ActivityDeltaEvent): Promise<void> => {
    const { messageId, activityType: name } = event;
    const widget = job.agent?.widgets?.find((each) => each.name === name);
    const key = `${name} ${messageId}`;
    const known = activities.get(key);
    if (!widget || (event.type === EventType.ACTIVITY_DELTA ? !known : known && event.replace === false)) return;
    const activity = known ?? { content: {} };
    activity.content =
      event.type === EventType.ACTIVITY_DELTA ? patched("an activity", activity.content, event.patch) : event.content;
    activities.set(key, activity);
    const given = stringifyJson(activity.content);
    written += given.length;
    if (written > limits.outputBytes || activities.size > limits.stepItems) {
      throw tooLarge("activities", limits.outputBytes);
    }
    const checking = validateJson("The activity", widget.props, given, job.context.user, limits.resultBytes);
    const json = await withinTime(job, "A widget's schema", checking).catch((error) => {
      if (!(error instanceof InvalidValue)) throw error;
      job.warn?.(`A remote agent's ${name} activity was not shown, since it did not fit the widget's schema.`);
    });
    if (!json) return;
    job.output.endEntry();
    activity.added ??= job.output.defer((change) => {
      const stepId = change.state.control.lastStepId;
      return change.add({ stepId, state: ItemState.STREAMING, content: { case: "widget", value: { name } } }).id;
    });
    job.output.write((change) => endWidget(change, resultOf(activity.added), { json }));
  };
}
