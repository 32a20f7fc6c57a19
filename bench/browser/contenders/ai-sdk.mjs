// The recipe in the AI SDK 5 cookbook: marked cuts the text into blocks, and react-markdown draws those that changed.
import { lexer } from "marked";
import { createElement, memo } from "react";
import Markdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { chatWith } from "../use-chat.mjs";

const Block = memo(({ source }) => createElement(Markdown, { remarkPlugins: [remarkGfm] }, source));

export const { selectors, mount, ask } = chatWith(({ text }) =>
  lexer(text).map(({ raw }, key) => createElement(Block, { key, source: raw })),
);
