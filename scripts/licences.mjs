import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licences of the packages in these esbuild bundles. Most packages have no licence comment in their code. */
export function licencesOf(root, builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const texts = [...packages].sort().map((folder) => licenceOf(join(root, folder)));
  // This licence asks that a whole copy go with the code, which most packages under it leave out.
  if (texts.some((text) => text.includes("(Apache-2.0)"))) {
    texts.push("== Apache-2.0", readFileSync(join(root, "node_modules/@opentelemetry/api/LICENSE"), "utf8"));
  }
  return texts.join("\n\n");
}

function licenceOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`== ${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
}
