import { ToolCallState } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { toolAlias } from "../../sdk/contract/names.js";
import { unreachable } from "../engine/items.js";
import { startOf } from "../engine/text.js";
import { stringifyJson } from "../json.js";
import { type HistoryItem, resultTextOf } from "./history.js";

const dataLength = 1_000;

/** For a helper call: a line of JSON for each item, with only the start of what is long. */
export function transcriptOf(history: readonly HistoryItem[], messageLength = 8_000): string[] {
  return history.flatMap((each) => {
    const line = lineOf(each, messageLength);
    return line ? stringifyJson(line) : [];
  });
}

function lineOf(each: HistoryItem, messageLength: number): object | undefined {
  const { content, stepId, posted } = each.item;
  const data = (text: string): string => startOf(text, dataLength);
  switch (content.case) {
    case "message": {
      const files = content.value.attachments.map(({ name }) => name);
      const mentions = content.value.mentions.map(({ type, id, text }) => ({ type, id, text }));
      const speaker = content.value.operatorName ? "humanOperator" : stepId > 0 || posted ? "assistant" : "user";
      return {
        [speaker]: startOf(content.value.text, messageLength),
        ...(files.length > 0 && { files }),
        ...(mentions.length > 0 && { mentions }),
      };
    }
    case "toolCall": {
      const { name, inputJson, state, reason } = content.value;
      const outcome = ToolCallState[state]?.toLowerCase();
      return { call: toolAlias(name), input: data(inputJson), outcome, result: data(resultTextOf(each) || reason) };
    }
    case "widget":
      return { shown: content.value.name, props: data(content.value.propsJson) };
    case "action":
      return { userChose: content.value.name, in: content.value.widgetName, payload: data(content.value.payloadJson) };
    case "notice":
      return {
        notice: data(content.value.text),
        ...(content.value.endedCall && { result: data(resultTextOf(each) || content.value.endedCall.reason) }),
      };
    case "reasoning":
    case "source":
    case undefined:
      return undefined;
    default:
      return unreachable(content);
  }
}
