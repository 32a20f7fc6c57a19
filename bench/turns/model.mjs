import { cut, deltaLength, prose } from "../prose.mjs";
import { finishPart, languageModel } from "../server/model.mjs";

export const answer = prose(500);

export const lastRequest = {};

/** Calls the tool that a question names, as in "Call tool_0", and otherwise answers at once. */
export const model = {
  ...languageModel,
  async doStream({ prompt, tools = [] }) {
    Object.assign(lastRequest, { turns: prompt.filter(({ role }) => role === "user").length, tools: tools.length });
    const toolName = /^Call (\w+)/.exec(prompt.at(-1).content[0].text)?.[1];
    const parts = toolName
      ? [{ type: "tool-call", toolCallId: `call_${prompt.length}`, toolName, input: '{"sku":"boots"}' }]
      : [
          { type: "text-start", id: "0" },
          ...cut(answer, deltaLength).map((delta) => ({ type: "text-delta", id: "0", delta })),
          { type: "text-end", id: "0" },
        ];
    return { stream: ReadableStream.from([...parts, finishPart]) };
  },
};
