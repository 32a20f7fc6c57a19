import { type ReactNode, useRef } from "react";
import { AnswerActions } from "./answer-actions.js";
import { CodeBlock } from "./code-block.js";
import { Form } from "./form.js";
import { JumpToEnd } from "./jump-to-end.js";
import { ThreadList } from "./on-demand.js";
import { type ChatComponents, PartsContext } from "./parts.js";
import { BasicProvider, type BasicProviderProps } from "./provider.js";
import { Suggestions } from "./suggestions.js";
import { UserMessage } from "./user-message.js";

export interface ChatOverlayProviderProps extends BasicProviderProps {
  /** Parts of your own, in place of the built-in ones. Define each outside any component, so that it keeps its state. */
  components?: ChatComponents;
}

const builtIn: ChatComponents = { AnswerActions, CodeBlock, Form, JumpToEnd, Suggestions, ThreadList, UserMessage };

/** Gives the overlay to the components inside, and follows its conversation while mounted. */
export function ChatOverlayProvider({ components, ...rest }: ChatOverlayProviderProps): ReactNode {
  // An object written inline must not make every item render again. This is only a cache, so a render may write it.
  const parts = useRef(builtIn);
  const given = Object.entries(components ?? {}).filter(([, part]) => part !== undefined);
  const merged = { ...builtIn, ...Object.fromEntries(given) };
  const names = Object.keys({ ...parts.current, ...merged }) as (keyof ChatComponents)[];
  if (names.some((name) => merged[name] !== parts.current[name])) parts.current = merged;
  return (
    <PartsContext.Provider value={parts.current}>
      <BasicProvider {...rest} />
    </PartsContext.Provider>
  );
}
