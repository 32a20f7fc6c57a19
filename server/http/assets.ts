import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { bodyOf } from "./errors.js";
import type { Route } from "./http.js";

/** The script tag's files. */
export function embedRoutes(): [string, Route][] {
  const headers = {
    "Content-Type": "text/javascript; charset=utf-8",
    // A browser fetches a module from another origin only with CORS. The files are public.
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "X-Content-Type-Options": "nosniff",
  };
  const optional = ["entities", "excel", "files", "highlight", "maths", "page", "state", "word"].map(
    (name) => `embed-${name}.js`,
  );
  const languages = ["arabic", "chinese", "french", "german", "japanese", "portuguese", "spanish", "turkish"].map(
    (name) => `embed-${name}.js`,
  );
  return ["embed.js", "embed-chat.js", ...optional, ...languages].map((name) => [
    `/${name}`,
    assetRoute(name, headers),
  ]);
}

/** Serves one file of the package's dist/ to anyone. It is read when it is first asked for. */
export function assetRoute(path: string, headers: Record<string, string>): Route {
  let file: Awaited<ReturnType<typeof load>> | undefined;
  return {
    methods: ["GET", "HEAD"],
    async handle(request) {
      file ??= await load(path);
      const header = new Headers({
        "Cache-Control": "public, max-age=300",
        ETag: file.etag,
        Vary: "Accept-Encoding",
        ...headers,
      });
      if (request.header.get("If-None-Match")?.includes(file.etag)) return { status: 304, header };
      const takesGzip = /\bgzip\b/.test(request.header.get("Accept-Encoding") ?? "");
      const bytes = takesGzip ? file.gzipped : file.plain;
      if (takesGzip) header.set("Content-Encoding", "gzip");
      header.set("Content-Length", String(bytes.length));
      return { status: 200, header, body: request.method === "GET" ? bodyOf(bytes) : undefined };
    },
  };
}

async function load(path: string) {
  const plain = await readFile(join(/* turbopackIgnore: true */ packageRoot(), "dist", path));
  const etag = `W/"${createHash("sha256").update(plain).digest("base64url").slice(0, 22)}"`;
  return { plain, gzipped: gzipSync(plain, { level: 9 }), etag };
}

function packageRoot(): string {
  // A bundler that saw `createRequire` imported would turn the path into a module's id.
  const { createRequire } = process.getBuiltinModule("node:module");
  const from = (file: string): string => dirname(createRequire(file).resolve("sidecall/package.json"));
  try {
    return from(import.meta.url);
  } catch {
    // In a bundle, this module's URL may be missing, or be that of the machine that built it.
    return from(`${process.cwd()}/`);
  }
}
