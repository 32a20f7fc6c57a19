import type { ReactNode } from "react";
import { inspect } from "./api.js";
import { Fold, Json, When } from "./parts.js";
import { useLoaded } from "./use-loaded.js";

/** The parts of the AI SDK's prompt that are shown. */
interface PromptMessage {
  role: string;
  content: string | PromptPart[];
}

interface PromptPart {
  type: string;
  text?: string;
  filename?: string;
  toolName?: string;
  input?: unknown;
  output?: { value: string };
}

/** A long prompt comes in parts. */
async function loadPrompt(step: { sessionId: string; stepId: number }, options: { signal: AbortSignal }) {
  for (let [messagesJson, offset] = ["", 0]; ; ) {
    const part = await inspect.getPrompt({ ...step, offset }, options);
    [messagesJson, offset] = [messagesJson + part.messagesJson, part.nextOffset];
    if (offset === 0) return { ...part, messagesJson };
  }
}

/** What the model was given in one step. */
export function Prompt({ sessionId, stepId }: { sessionId: string; stepId: number }): ReactNode {
  return (
    <When loaded={useLoaded(loadPrompt, { sessionId, stepId })}>
      {({ messagesJson, toolsJson }) => {
        const tools: unknown[] = JSON.parse(toolsJson);
        return (
          <div className="prompt">
            {(JSON.parse(messagesJson) as PromptMessage[]).map(({ role, content }, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: a prompt never changes
              <div key={index}>
                <span className="muted">{role}</span>
                <pre dir="auto">{typeof content === "string" ? content : content.map(textOf).join("\n\n")}</pre>
              </div>
            ))}
            <Fold summary={`Tools on offer: ${tools.length}`}>{() => <Json value={tools} />}</Fold>
          </div>
        );
      }}
    </When>
  );
}

function textOf({ type, text = "", filename, toolName, input, output }: PromptPart): string {
  if (type === "tool-call") return `${toolName}(${JSON.stringify(input)})`;
  if (type === "tool-result") return `${toolName} → ${output?.value}`;
  return type === "text" ? text : `[${type}] ${filename ?? text}`;
}
