// esbuild loads up front all the files that a list of exports names, once an app uses one of them. With two lists, an
// app that uses only the first gets the panel on demand. Each list says "use client" itself, since Next.js refuses
// `export *` in a file that does. For the same reason, no list names the languages.

export * from "./exports.js";
export * from "./languages/arabic.js";
export * from "./languages/chinese.js";
export * from "./languages/french.js";
export * from "./languages/german.js";
export * from "./languages/japanese.js";
export * from "./languages/portuguese.js";
export * from "./languages/spanish.js";
export * from "./languages/turkish.js";
export * from "./panel-exports.js";
