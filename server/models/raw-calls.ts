import type { ContentPart, PartFilter } from "./language-model.js";

interface RawCall {
  id: string | undefined;
  name: string;
  input: string;
  /** The id under which the package has passed it on. */
  givenId?: string;
  isGiven?: boolean;
}

interface Chunk {
  choices?: { delta?: { tool_calls?: { index?: number; id?: string; function?: Record<string, string | null> }[] } }[];
}

/**
 * Reads calls from the raw chunks of OpenAI's chat format, for a package that puts `{}` in place of an input that came
 * broken in one chunk, and that drops a call with no input.
 */
export function restoreRawCalls(emit: (part: ContentPart) => void): PartFilter {
  const calls = new Map<number, RawCall>();
  const find = (isIt: (call: RawCall) => boolean): RawCall | undefined => [...calls.values()].find(isIt);

  function readChunk(chunk: Chunk | undefined): void {
    const deltas = chunk?.choices?.[0]?.delta?.tool_calls;
    for (const { index = Math.max(0, calls.size - 1), id, function: fields } of Array.isArray(deltas) ? deltas : []) {
      const call = calls.get(index) ?? { id, name: fields?.name ?? "", input: "" };
      call.input += fields?.arguments ?? "";
      calls.set(index, call);
    }
  }

  return {
    push(part) {
      if (part.type === "raw") return readChunk(part.rawValue as Chunk | undefined);
      if (part.type === "tool-input-start") {
        // The package replaces an id that is missing or repeated.
        const call =
          find(({ id, givenId }) => !givenId && id === part.id) ??
          find(({ name, givenId }) => !givenId && name === part.toolName);
        if (call) call.givenId = part.id;
      }
      if (part.type === "tool-input-delta" && part.delta === "{}") {
        const { input = part.delta } = find(({ givenId }) => givenId === part.id) ?? {};
        if (!input.endsWith(part.delta)) return emit({ ...part, delta: input });
      }
      const given = part.type === "tool-call" && find(({ givenId }) => givenId === part.toolCallId);
      if (given) given.isGiven = true;
      return emit(part);
    },
    end() {
      for (const { id = "", givenId = id, name, input, isGiven } of calls.values()) {
        if (!isGiven) emit({ type: "tool-call", toolCallId: givenId, toolName: name, input });
      }
    },
  };
}
