import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { bodyOf } from "./errors.js";
import type { Route } from "./http.js";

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
  const root = dirname(createRequire(import.meta.url).resolve("sidecall/package.json"));
  const plain = await readFile(join(root, "dist", path));
  const etag = `W/"${createHash("sha256").update(plain).digest("base64url").slice(0, 22)}"`;
  return { plain, gzipped: gzipSync(plain, { level: 9 }), etag };
}
