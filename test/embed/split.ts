import { basename } from "node:path";

/** What a bundler needs in order to put each dynamic import in a file of its own, and to say which those are. */
export const splitting = { splitting: true, metafile: true, write: false };

/** Parts the files of one entry point into those that a page needs at once, and those that it loads on demand. */
export function splitFiles({ outputFiles, metafile }, isEntry) {
  const outputs = Object.entries(metafile.outputs);
  const needed = new Set(outputs.filter(([, { entryPoint = "" }]) => isEntry(entryPoint)).map(([path]) => path));
  for (const path of needed) {
    for (const { path: other, kind, external } of metafile.outputs[path].imports) {
      if (kind === "import-statement" && !external) needed.add(other);
    }
  }
  const isNeeded = (file) => [...needed].some((path) => basename(path) === basename(file.path));
  return { atOnce: outputFiles.filter(isNeeded), onDemand: outputFiles.filter((file) => !isNeeded(file)) };
}
