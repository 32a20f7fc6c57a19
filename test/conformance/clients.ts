import { buildSync } from "esbuild";

const connect = ["connect", "connect-json"];
const javaPath = ".cache/java/target/classes:.cache/java/target/dependency/*";
const quickStart = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/** Each client's adapter, as a function that gives its command, and the protocols that it must pass over. */
export const clients = {
  typescript: { adapter: () => bundled("adapter"), protocols: connect },
  light: { adapter: () => bundled("light-adapter"), protocols: ["connect-json"] },
  go: { adapter: () => [".cache/conformance/go-adapter"], protocols: [...connect, "grpc"] },
  python: { adapter: () => [".cache/python/bin/python", "test/conformance/python/adapter.py"], protocols: connect },
  java: {
    adapter: () => ["java", ...quickStart, "-cp", javaPath, "com.example.assistant.Adapter"],
    protocols: ["grpc"],
  },
};

/** Node 20 cannot run TypeScript. */
export function bundled(name: string, outfile = `.cache/conformance/typescript-${name}.mjs`): string[] {
  const entryPoints = [`test/conformance/typescript/${name}.ts`];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", tsconfig: "tsconfig.json" });
  return [process.execPath, outfile];
}
