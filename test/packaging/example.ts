import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { writeFiles } from "../write-files.js";
import { serve } from "./commands.js";

/** Writes out each fenced block of a page whose first line is a comment that names a file. */
export function writeExample(app: string, page: string) {
  const blocks = readFileSync(page, "utf8").matchAll(
    /^```\w+\n((?:\/\/|#|<!--) ([\w./[\]-]+\.\w+)(?: -->)?\n.*?)^```$/gms,
  );
  writeFiles(app, Object.fromEntries([...blocks].map(([, text, path]) => [path, text])));
}

/** Runs the example's server, and its React page. */
export async function startExample(app: string) {
  const shared = { absWorkingDir: app, bundle: true, format: "esm", jsx: "automatic" } as const;
  await build({ ...shared, entryPoints: ["server.ts"], outfile: "server.js", platform: "node", packages: "external" });
  const backend = await serve(app, await freePort(), ["node", "server.js"]);

  const contents = `
    import { createRoot } from "react-dom/client";
    import App from "./App.js";
    createRoot(document.getElementById("root")).render(<App />);`;
  const { outputFiles } = await build({ ...shared, stdin: { contents, loader: "tsx", resolveDir: app }, write: false });
  return servePage(outputFiles[0].text, backend);
}

/** Serves a page that runs `script`, with /assistant proxied to `backend`, as a dev server would. */
export async function servePage(script: string, backend: string) {
  const site = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (url.startsWith("/assistant/")) {
      const proxied = request(backend + url, { method, headers }, (answer) => {
        answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
      });
      incoming.pipe(proxied).on("error", () => outgoing.destroy());
    } else if (url === "/main.js") {
      outgoing.setHeader("content-type", "text/javascript").end(script);
    } else {
      outgoing.end('<!doctype html><div id="root"></div><script type="module" src="/main.js"></script>');
    }
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => site.close().closeAllConnections());
  return `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
}
