import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { NoticeKind, Role, RunState, ToolCallState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { audit } from "../chaos/audit.mjs";

test("a small chaos run does its work, and no harm", async ({ signal }) => {
  const args = ["test/chaos/main.mjs", "--conversations", "6", "--kills", "1"];
  const { stdout } = await promisify(execFile)(process.execPath, args, { signal });
  expect(stdout).toMatch(
    / 18 runs\n +[1-9]\d* tool effects\n +[1-9] deferred .*\n +[1-9] reminders fired\n +[1-9]\d? subagents\n/,
  );
  expect(stdout).toMatch(/ 0 acknowledged commands lost\n +0 tools run twice\n +0 runs stuck\n/);
}, 200_000);

const message = { requestId: "r", content: { case: "message", value: {} } };
const paid = "boots: pay";

/** The kinds of harm that the audit finds in one approved payment, with these things changed. */
function harmWith({ messages = [message], call = {}, state = RunState.COMPLETED, finished = true, effects = [paid] }) {
  const approved = { state: ToolCallState.SUCCEEDED, approval: { approved: true } };
  const value = { callId: "c", name: "pay", inputJson: '{"errand":"boots"}', ...approved, ...call };
  const session = { items: [...messages, { content: { case: "toolCall", value } }], run: { state } };
  const answered = [
    { method: "sendMessage", request: { requestId: "r" } },
    { method: "decideApproval", request: { callId: "c", approved: true } },
    { method: "submitToolResult", request: { callId: "c" } },
  ];
  const { harm } = audit([{ answered, session, finished }], effects);
  return Object.keys(harm).filter((name) => harm[name] > 0);
}

test.each([
  [[], {}],
  [["acknowledged commands lost"], { messages: [] }],
  [["acknowledged commands lost"], { call: { state: ToolCallState.OUTCOME_UNKNOWN } }],
  [["acknowledged commands lost", "effects unapproved or not in the log"], { call: { approval: undefined } }],
  [["tools run twice"], { effects: [paid, paid] }],
  [["runs stuck"], { state: RunState.RUNNING }],
  [["runs stuck"], { finished: false }],
  [["messages stored twice"], { messages: [message, message] }],
  [["successes with no effect"], { effects: [] }],
])("the chaos audit finds %j (%#)", (harm, changed) => {
  expect(harmWith(changed)).toEqual(harm);
});

test("the chaos audit finds what is lost, doubled or orphaned of work that outlasts a turn", () => {
  const itemOf = (kind, value) => ({ content: { case: kind, value } });
  const reminder = itemOf("toolCall", { callId: "c", background: true, state: ToolCallState.SUCCEEDED });
  const end = itemOf("notice", { endedCall: { callId: "c" } });
  const child = (state) => ({ run: { state }, items: [itemOf("message", { role: Role.USER, text: "a task" })] });
  const harmOf = (items, subagents) => {
    const { harm } = audit(
      [{ answered: [], session: { items, run: { state: RunState.COMPLETED } }, finished: true }],
      [],
      subagents,
    );
    return Object.keys(harm).filter((name) => harm[name] > 0);
  };
  expect(harmOf([reminder, end], [child(RunState.STOPPED)])).toEqual([]);
  expect(harmOf([reminder], [child(RunState.WAITING)])).toEqual([
    "late results and reminders lost",
    "subagents orphaned",
  ]);
  expect(harmOf([reminder, end, end], [child(RunState.COMPLETED), child(RunState.COMPLETED)])).toEqual([
    "late results and reminders delivered twice",
    "subagents started twice",
  ]);
});

test("the chaos audit counts failed runs by their message", () => {
  const notice = (text, kind = NoticeKind.RUN_FAILED) => ({ content: { case: "notice", value: { kind, text } } });
  const items = [notice("Crashed."), notice("No model."), notice("Crashed."), notice("Cut.", NoticeKind.ANSWER_CUT)];
  expect(audit([{ answered: [], session: { items } }], []).failures).toEqual({ "Crashed.": 2, "No model.": 1 });
});
