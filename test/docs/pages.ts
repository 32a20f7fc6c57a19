import { readdirSync, readFileSync } from "node:fs";

const inDocs = readdirSync("docs", { recursive: true }).map((name) => `docs/${name}`);
export const pages = ["README.md", ...inDocs].filter((path) => path.endsWith(".md"));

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

/** The files that each numbered step of the tutorial writes, and the commands that it runs. */
export function tutorialSteps() {
  const lines = readFileSync("docs/tutorial.md", "utf8").split("\n");
  const starts = lines.flatMap((line, index) => (/^## \d/.test(line) ? index : []));
  return starts.map((start, index) => {
    const blocks = blocksOf("docs/tutorial.md").filter(({ line }) => line > start && !(line > starts[index + 1]));
    const commands = blocks.filter(({ language }) => language === "sh").map(({ text }) => text);
    return { files: blocks.filter(({ name }) => name), commands };
  });
}

/** The examples in the source's doc comments, each with the function that it shows. */
export function docExamples() {
  const paths = ["sdk", "server"].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`),
  );
  const example = /^ \* @example\n((?: \*.*\n)+?) \*\/\nexport (?:async )?function (\w+)/gm;
  return paths
    .filter((path) => /\.tsx?$/.test(path))
    .flatMap((path) =>
      [...readFileSync(path, "utf8").matchAll(example)].map(([, text, name]) => ({
        path,
        name,
        text: text.replace(/^ \*/gm, ""),
      })),
    );
}

export function proseOf(page: string) {
  return readFileSync(page, "utf8").replace(fenced, "");
}
