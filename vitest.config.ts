import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defaultExclude, defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";
import tsconfig from "./tsconfig.json" with { type: "json" };

// Tests import "sidecall/..." as users do, and get the source.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(path, import.meta.url)),
}));

// These need dist/ or Chromium. They are a project of their own, so that every other test starts at once.
const built = "test/{browser,cli,embed,frameworks}/**/*.test.{ts,tsx}";
// Only for `make install-test`: they install the packed package, Next.js, Bun and Deno from the registry.
const installed = ["test/packaging/*.test.ts", "test/frameworks/{next,runtimes}.test.ts"];
// Only for `make browsers-test`: Firefox and WebKit.
const browsers = "test/browsers/*.test.ts";
// Only for `make remote-agents-test`: they need Pydantic AI and LangGraph.
const remoteAgents = "test/remote-agents/*.test.ts";
const all = "{sdk,server,web,test}/**/*.test.{ts,tsx}";

// Only for `make postgres-test`: the tests of stores, sessions and the console again, and those that need a cluster.
const postgres = {
  name: "postgres",
  include: [
    "server/store/{store,counters}.test.ts",
    "test/{console,session,storage,postgres}/**/*.test.ts",
    "test/browser/console*.test.ts",
  ],
  // What a provider's package sends and reads is the same on either store.
  exclude: ["test/storage/sqlite-disk.test.ts", "test/session/models/provider-*.test.ts"],
  globalSetup: "test/postgres/setup.ts",
};

// Whoever sees only the end of a long log still learns what failed.
const failuresLast: Reporter = {
  onTestRunEnd(modules, unhandledErrors) {
    const list = (what: string, [error]: readonly { message?: string }[] = []) =>
      error && console.error(`FAILED ${what}: ${error.message?.split("\n")[0]}`);
    for (const module of modules) {
      const file = module.relativeModuleId;
      for (const suite of [module, ...module.children.allSuites()]) list(file, suite.errors());
      for (const test of module.children.allTests("failed")) list(`${file} > ${test.fullName}`, test.result().errors);
    }
    for (const error of unhandledErrors) list(`${error.VITEST_TEST_PATH ?? "the run"}, outside any test`, [error]);
  },
};

export default defineConfig({
  resolve: { alias },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: "source",
          include: [all],
          exclude: [built, browsers, remoteAgents, ...installed, "test/postgres/**", ...defaultExclude],
        },
      },
      {
        extends: true,
        test: {
          name: "built",
          include: [built],
          exclude: [...installed, ...defaultExclude],
          globalSetup: "test/global-setup.ts",
        },
      },
      { extends: true, test: postgres },
      { extends: true, test: { name: "browsers", include: [browsers] } },
      { extends: true, test: { name: "remote-agents", include: [remoteAgents] } },
      { extends: true, test: { name: "installed", include: installed, globalSetup: "test/global-setup.ts" } },
    ],
    // Most tests wait on a process or a browser for much of their time.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    reporters: ["default", failuresLast],
    // Only to end a test that hangs. A browser on a busy machine needs this long.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 10_000, interval: 10 } },
  },
});
