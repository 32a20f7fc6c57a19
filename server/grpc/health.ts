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

/** Every service is as well as the whole server, whose name is the empty one. */
export function createHealth(services: string[], { ready, isClosed, clock }: Vitals): ServiceImpl<typeof Health> {
  const names = ["", ...services];
  // Anyone may ask, so all who do share one look at the database.
  let look: Promise<Status> | undefined;

  async function statusOf(service: string): Promise<Status> {
    if (!names.includes(service)) return Status.SERVICE_UNKNOWN;
    if (isClosed()) return Status.NOT_SERVING;
    look ??= ready()
      .then(() => Status.SERVING)
      .catch(() => Status.NOT_SERVING)
      .finally(() => clock.after(lookMs, () => (look = undefined)).unref());
    return look;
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
      for (let told: Status | undefined; ; await sleep(clock, lookMs, signal)) {
        const isLast = isClosed();
        const status = await statusOf(service);
        if (status !== told) yield { status };
        if (isLast) return;
        told = status;
      }
    },
  };
}
