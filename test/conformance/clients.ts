import { buildSync } from "esbuild";
import { Protocol } from "../../gen/ts/sidecall/conformance/v1/conformance_pb.js";

const connect = [Protocol.CONNECT_BINARY, Protocol.CONNECT_JSON];

/** Each client's adapter, as a function that gives its command, and the protocols that it must pass over. */
export const clients = {
  typescript: { adapter: () => bundled("adapter"), protocols: connect },
  light: { adapter: () => bundled("light-adapter"), protocols: [Protocol.CONNECT_JSON] },
  go: { adapter: () => [".cache/conformance/go-adapter"], protocols: [...connect, Protocol.GRPC] },
  python: { adapter: () => [".cache/python/bin/python", "test/conformance/python/adapter.py"], protocols: connect },
};

/** Node 20 cannot run TypeScript. */
export function bundled(name: string): string[] {
  const outfile = `.cache/conformance/typescript-${name}.mjs`;
  const entryPoints = [`test/conformance/typescript/${name}.ts`];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", tsconfig: "tsconfig.json" });
  return [process.execPath, outfile];
}
