import { create } from "@bufbuild/protobuf";
import type { GetPromptRequest } from "../../gen/ts/sidecall/admin/v1/inspect_service_pb.js";
import { PageChangeSchema } from "../../gen/ts/sidecall/admin/v1/recap_pb.js";
import { openToolbox } from "../agents/toolbox.js";
import { agentNameOf } from "../engine/state.js";
import { cutsOf } from "../models/cuts.js";
import { pageChangeOf } from "../models/page-changes.js";
import { buildPrompt } from "../models/prompt.js";
import { InvalidValue } from "../refusal.js";
import { conversationOf } from "../replay/conversation.js";
import { readSetup } from "../replay/export.js";
import { readRecords } from "../replay/records.js";
import { contextOf } from "../runtime/context.js";
import { filesIn, loadFiles } from "../runtime/prompt-files.js";
import { contentBytes, fitsIn, partOf } from "../sizes.js";
import { type Admin, reachedSession } from "./admin.js";

/** Builds a step's prompt as the step did, from the log as it then stood. */
export async function getPrompt(admin: Admin, { sessionId, stepId, offset }: GetPromptRequest) {
  const { store, agents } = admin.runtime;
  const state = await reachedSession(admin, sessionId);
  const records = await readRecords(store, sessionId);
  const end = records.findIndex((record) => record.step?.id === stepId);
  const step = records[end]?.step;
  if (!step) throw new InvalidValue(`step_id ${stepId} names no step of this session that reached its end`);

  const manifest = conversationOf(records.slice(0, end + 1)).scenes.get(stepId)?.manifest;
  const history = conversationOf(records.slice(0, end)).history.filter(
    ({ item, details }) =>
      item.id >= step.promptStartId && (item.posted ? (details?.afterStepId ?? 0) : item.stepId) < stepId,
  );
  // The page's reasons count only for tools that the agent has, and the log does not say which those were.
  const agent = manifest?.tools.some((tool) => tool.unavailableReason) && agents.get(agentNameOf(state));
  const toolbox = agent ? await openToolbox(agent, contextOf(state), manifest) : undefined;
  const { instructions, toolsJson } = await readSetup(store, sessionId, step.setupHash);
  const cuts = cutsOf(step);
  const page = { unavailable: toolbox?.unavailable ?? new Map(), context: manifest?.context ?? [], states: [] };
  // The log has neither a memory nor the guards' verdicts, but it has what the step was told.
  const states = records[end]?.notes.find((note) => note.pageChange)?.pageChange?.states ?? [];
  const prompt = buildPrompt({
    instructions,
    history,
    provider: step.provider,
    modelId: step.modelId,
    recap: records.slice(0, end).findLast(({ recap }) => recap)?.recap,
    cuts,
    files: { data: await loadFiles(store, sessionId, filesIn(history, cuts.refusedAttachmentIds)), spec: "v3" },
    pageChange: { ...create(PageChangeSchema, pageChangeOf(history, cuts, page)), states },
  });
  const remoteState = records
    .slice(0, end)
    .flatMap(({ notes }) => notes)
    .findLast(({ itemId, remoteStateJson }) => remoteStateJson && history.some(({ item }) => item.id === itemId));
  if (remoteState) prompt.unshift({ role: "system", content: `The agent's state: ${remoteState.remoteStateJson}` });
  const withoutBytes = (_key: string, value: { type?: unknown; data?: unknown } | null): unknown =>
    value?.type === "file" && value.data instanceof Uint8Array ? { ...value, data: undefined } : value;
  const whole = { messagesJson: JSON.stringify(prompt, withoutBytes), toolsJson, nextOffset: 0 };
  if (offset === 0 && fitsIn(contentBytes, whole)) return whole;
  const { part, nextOffset } = partOf(whole.messagesJson, offset);
  return { messagesJson: part, toolsJson, nextOffset };
}
