// The hook and a Markdown renderer with tables. It has no components and no CSS: an app writes those.
export { useChat } from "@ai-sdk/react";
export { default as Markdown } from "react-markdown";
export { default as remarkGfm } from "remark-gfm";
