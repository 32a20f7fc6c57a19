import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { ensureProgram } from "../../scripts/programs.mjs";

const program = ensureProgram("nginx", "nginx-light");

/** A real nginx in front of `upstream`. Its only proxy settings are `proxy_pass` and the given ones. */
export async function startNginx(upstream, settings = "") {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-nginx-"));
  const port = await freePort();
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid;
     events {}
     http {
       access_log off; ${paths.join(" ")}
       server { listen 127.0.0.1:${port}; location / { proxy_pass ${upstream}; ${settings} } }
     }`,
  );
  const child = spawn(program, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "inherit" });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await exited;
    rmSync(folder, { recursive: true });
  });
  const url = `http://127.0.0.1:${port}`;
  await expect.poll(() => fetch(url).then(({ headers }) => headers.get("server"))).toMatch(/^nginx/);
  return { url, errors: () => readFileSync(join(folder, "error.log"), "utf8") };
}
