import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { generate } from "../protobuf/buf.js";
import { writeFiles } from "../write-files.js";
import { blocksOf, docExamples, pages, tutorialSteps } from "./pages.js";

const blocks = pages.flatMap(blocksOf);
const inLanguages = (...languages: string[]) => blocks.filter(({ language }) => languages.includes(language));

const isGuide = (page: string) => page.startsWith("docs/guides/");

const scripts = ["ts", "tsx", "js", "jsx"];
const markup = ["html", "vue", "svelte"];
const notCode = ["css", "sh", "text", "textproto", "yaml"];

/** Packages, or scopes, that have no types in this checkout. All else in their samples is checked. */
const untyped = ["express", "@copilotkit/", "vite", "@vitejs/"];

test("each block is in a language that some test knows", () => {
  const known = [...scripts, ...markup, ...notCode, "proto", "go", "python"];
  const isDiagram = (text: string) => /[─│]/.test(text);
  expect(blocks.filter(({ language, text }) => !known.includes(language) && !isDiagram(text))).toEqual([]);
});

// sdk/go/check-example.sh, sdk/python/tests and test/remote-agents run the example, and compile or run the named files.
test.for([
  ["go", "sdk/go/example/main.go", "docs/go.md"],
  ["python", "sdk/python/example.py", "docs/python.md", "docs/own-backend.md", "docs/remote-agents.md"],
])(
  "each %s sample is on that language's pages, and is the example or names its file",
  ([language, example, ...own]) => {
    const missed = inLanguages(language).filter(
      ({ page, name, text }) => !own.includes(page) || !(name || text === readFileSync(example, "utf8")),
    );
    expect(missed).toEqual([]);
  },
);

test("the guide to a client shows the Java example's own template", () => {
  const shown = blocksOf("docs/own-client.md").find(({ name }) => name === "buf.gen.yaml");
  expect(shown.text).toBe(readFileSync("examples/java/buf.gen.yaml", "utf8"));
});

test("each script passes a strict type check against the public entry points", { timeout: 60_000 }, () => {
  // Each page is a folder. A sample is padded so that its lines have the numbers that they have in the page.
  const samples: Record<string, string> = {};
  function add(path: string, line: number, text: string) {
    expect(Object.keys(samples)).not.toContain(path);
    samples[path] = "\n".repeat(line) + text;
  }
  // The tutorial writes some files again and again, and the guides go on from it. Each of those is a whole app.
  const steps = tutorialSteps().map(({ files }) => files);
  const apps = [
    ...steps.map((_, index) => [`docs/tutorial.md/${index + 1}`, steps.slice(0, index + 1).flat()]),
    ...pages.filter(isGuide).map((page) => [page, [...steps[0], steps[1][0], ...blocksOf(page)]]),
  ];
  for (const [app, files] of apps) {
    for (const { line, name, text } of files) if (name) samples[`${app}/${name}`] = "\n".repeat(line) + text;
  }
  for (const { page, line, language, name, text } of inLanguages(...scripts)) {
    if (name && (page === "docs/tutorial.md" || isGuide(page))) continue;
    const isNamed = name?.endsWith(`.${language}`);
    add(`${page}/${isNamed ? name : `${line}.${language}`}`, line, text);
  }
  for (const { page, line, text } of inLanguages(...markup)) {
    const blankedOutsideScripts = text.replace(/(?:^|<\/script>).*?(?:<script[^>]*>|$)/gs, (s) => s.replace(/./g, ""));
    add(`${page}/${line}.js`, line, blankedOutsideScripts);
  }
  expect(docExamples().length).toBeGreaterThan(30);
  for (const { path, name, text } of docExamples()) {
    const imports = `import { z } from "zod"; import { ${name} } from "${resolve(path).replace(/tsx?$/, "js")}";`;
    add(`${path}/${name}.tsx`, 0, `${imports}\n${text}`);
  }

  const folder = mkdtempSync(join(tmpdir(), "sidecall-samples-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  for (const { page, name, text } of inLanguages("proto")) {
    writeFiles(`${folder}/${page}/gen`, generate({ [name.replace("proto/", "")]: text }));
  }
  const orders = readFileSync("web/shop/proto/welt/v1/orders.proto", "utf8");
  writeFiles(`${folder}/docs/services.md/gen`, generate({ "orders.proto": orders }));
  writeFiles(folder, {
    ...samples,
    "package.json": '{ "type": "module" }',
    "untyped.d.ts": [...untyped.map((name) => `${name}*`), "*.vue"]
      .map((name) => `declare module "${name}";`)
      .join("\n"),
    "tsconfig.json": JSON.stringify({
      extends: resolve("tsconfig.json"),
      compilerOptions: { allowJs: true, checkJs: true },
      files: [...Object.keys(samples), "untyped.d.ts", resolve("test/docs/app.ts")],
      include: [],
    }),
  });

  const tsc = spawnSync(resolve("node_modules/.bin/tsc"), ["--pretty", "false"], { cwd: folder, encoding: "utf8" });
  const errors = tsc.stdout.split(/\n(?=\S)/).filter(Boolean);
  expect(tsc.status === 0 || errors.length > 0, tsc.stderr).toBe(true);

  expect(errors.filter((error) => !isExcused(error, samples))).toEqual([]);
});

/** Whether an error only asks for a type that the sample has no way to give. */
function isExcused(error: string, samples: Record<string, string>) {
  const [path] = error.split("(");
  const untypedParameter = /error TS70(06|31):/.test(error);
  const unknownOrEmptyArray = /error TS18046:|'string' is not assignable to (parameter of )?type 'never'/.test(error);
  if (/\.jsx?$/.test(path)) return untypedParameter || unknownOrEmptyArray;
  return untypedParameter && untyped.some((name) => samples[path]?.includes(`from "${name}`));
}
