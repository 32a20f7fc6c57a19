// Checks the host and installs Sidecall. The rest is imported afterwards, because it needs both.
import { installSidecall } from "./install.mjs";

if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(
    `The benchmark needs Node 24 or later, and this is ${process.version}. ` +
      "Put a newer Node first on your PATH (for instance with `nvm use 24`), and run it again.",
  );
  process.exit(2);
}

installSidecall();
await import("./run.mjs");
