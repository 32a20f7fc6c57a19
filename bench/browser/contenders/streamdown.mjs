// The AI SDK's hook with the renderer that its cookbook gives today. The buttons on tables are off: the others have none.
import { createElement } from "react";
import { Streamdown } from "streamdown";
import { chatWith } from "../use-chat.mjs";

export const { selectors, mount, ask } = chatWith(({ text, isStreaming }) =>
  createElement(Streamdown, { isAnimating: isStreaming, controls: false }, text),
);
