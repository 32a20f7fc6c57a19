// A chat on the AI SDK's hook, throttled as its docs advise, in which only the message that changed renders again.
import { Chat, useChat } from "@ai-sdk/react";
import { createElement, memo } from "react";
import { createRoot } from "react-dom/client";

/** `Answer` draws the assistant's Markdown, given `text` and `isStreaming`. */
export function chatWith(Answer) {
  let chat;

  const Message = memo(({ role, ...props }) =>
    createElement("div", { className: `message ${role}` }, role === "user" ? props.text : createElement(Answer, props)),
  );

  function Messages() {
    const { messages } = useChat({ chat, throttle: 50 });
    const children = messages.map((message) => createElement(Message, { key: message.id, ...propsOf(message) }));
    return createElement("div", { role: "log", className: "log" }, createElement("div", null, children));
  }

  return {
    selectors: { message: ".message", answer: ".assistant" },
    mount(element, { history }) {
      chat = new Chat({ messages: history.map(({ text, ...rest }) => ({ ...rest, parts: [{ type: "text", text }] })) });
      createRoot(element).render(createElement(Messages));
    },
    async ask(text) {
      await chat.sendMessage({ text });
      if (chat.error) throw chat.error;
    },
  };
}

function propsOf({ role, parts }) {
  const { text = "", state } = parts.at(-1) ?? {};
  return { role, text, isStreaming: state === "streaming" };
}
