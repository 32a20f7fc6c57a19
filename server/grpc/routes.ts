import type { UniversalHandler } from "@connectrpc/connect/protocol";
import type { Route } from "../http/http.js";
import type { Vitals } from "./health.js";

const paths = [
  ...["Check", "List", "Watch"].map((method) => `/grpc.health.v1.Health/${method}`),
  ...["v1", "v1alpha"].map((version) => `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`),
];

/** Health checks and reflection, for the services that `routes` serve. They hold no secret, and need no credentials. */
export function grpcRoutes(routes: Iterable<Route>, vitals: Vitals): Map<string, Route> {
  const services = new Set([...routes].flatMap(({ service }) => service ?? []));
  let handlers: Promise<Map<string, UniversalHandler>> | undefined;
  const routeTo = (path: string): Route => ({
    methods: ["POST"],
    async handle(request) {
      handlers ??= import("./handlers.js").then(({ createGrpcHandlers }) => createGrpcHandlers(services, vitals));
      return ((await handlers).get(path) as UniversalHandler)(request);
    },
  });
  return new Map(paths.map((path) => [path, routeTo(path)]));
}
