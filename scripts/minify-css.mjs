import { transformSync } from "esbuild";

/** The module sdk/react/css, with its stylesheet minified. An app's bundler would leave a string as it is. */
export function withMinifiedCss(source) {
  const minified = (css) => transformSync(css, { loader: "css", minify: true }).code.trim();
  return source.replace(/= `([^`]*)`/, (_, css) => `= ${JSON.stringify(minified(css))}`);
}
