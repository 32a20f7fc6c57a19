import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import { type Health, HealthCheckResponse_ServingStatus as Status } from "../../gen/ts/grpc/health/v1/health_pb.js";
import { type Clock, sleep } from "../clock.js";

export interface Vitals {
  /** Rejects unless the database can be used. */
  ready(): Promise<void>;
  isClosed(): boolean;
  clock: Clock;
}

const lookMs = 500;
/** A watch needs no credentials, and may last for ever. */
const maxWatches = 1_000;

/** Every service is as well as the whole server, whose name is the empty one. */
export function createHealth(services: string[], { ready, isClosed, clock }: Vitals): ServiceImpl<typeof Health> {
  const names = ["", ...services];
  // Anyone may ask, so all who do share one look at the database.
  let look: Promise<Status> | undefined;
  let watches = 0;

  async function statusOf(service: string): Promise<Status> {
    if (!names.includes(service)) return Status.SERVICE_UNKNOWN;
    if (isClosed()) return Status.NOT_SERVING;
    look ??= ready()
      .then(() => Status.SERVING)
      .catch(() => Status.NOT_SERVING)
      .finally(() => clock.after(lookMs, () => (look = undefined)).unref());
    return look;
  }

  async function* changesOf(service: string, signal: AbortSignal) {
    for (let told: Status | undefined; ; await sleep(clock, lookMs, signal)) {
      const isLast = isClosed();
      const status = await statusOf(service);
      if (status !== told) yield { status };
      if (isLast) return;
      told = status;
    }
  }

  return {
    async check({ service }) {
      const status = await statusOf(service);
      if (status === Status.SERVICE_UNKNOWN) throw new ConnectError("no such service", Code.NotFound);
      return { status };
    },
    async list() {
      const status = await statusOf("");
      return { statuses: Object.fromEntries(names.map((name) => [name, { status }])) };
    },
    async *watch({ service }, { signal }) {
      // At any other code, a gRPC client would stop using this server.
      if (watches >= maxWatches) throw new ConnectError("too many watches are open: call Check", Code.Unimplemented);
      watches++;
      try {
        yield* changesOf(service, signal);
      } finally {
        watches--;
      }
    },
  };
}
