// Builds dist/. Run it with `npm run build`, which puts tsc on PATH. It is a script so that Windows can run it too.
import { execSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync } from "node:fs";

const { bin } = JSON.parse(readFileSync("package.json", "utf8"));

// Otherwise the output of a deleted source file would still be published.
rmSync("dist", { recursive: true, force: true });
execSync("tsc -p tsconfig.build.json && node web/shop/build.mjs", { stdio: "inherit" });
chmodSync(bin.sidecall, 0o755);
