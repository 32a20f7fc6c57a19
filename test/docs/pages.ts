import { readdirSync, readFileSync } from "node:fs";

export const pages = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);

const fenced = /^ *(```+|~~~+)(.*)\n([\s\S]*?)^ *\1$/gm;

/** A page's fenced blocks. `line` is that of the fence, and `name` is the file that a first comment names. */
export function blocksOf(page: string) {
  const markdown = readFileSync(page, "utf8");
  return [...markdown.matchAll(fenced)].map(({ 2: language, 3: text, index }) => ({
    page,
    line: markdown.slice(0, index).split("\n").length,
    language,
    name: text.match(/^(?:\/\/|#) ([\w./[\]-]+\.\w+)\n/)?.[1],
    text,
  }));
}

export function proseOf(page: string) {
  return readFileSync(page, "utf8").replace(fenced, "");
}
