import { type Append, type Store, StoreUnreachable } from "../../server/store/store.js";
import { type Host, outside } from "./clock.js";
import { below } from "./random.js";
import type { StoreFault } from "./script.js";
import { type Cluster, injected } from "./world.js";

/** One server's connection to the database. */
export interface StoreLink {
  host: Host;
  /** A query that is "failing" has no effect. One that is "unreachable" may have, but its answer is lost. */
  trouble?: { fault: StoreFault; until: number };
  onNews?(sessionIds: string[] | undefined): void;
}

/** A store that can be out of reach looks for news by itself, since it may have missed some. */
const recheckMs = 2_000;

/** The shared store as one server sees it. A query that it has sent takes effect even if it then dies. */
export function connectStore(world: Cluster, link: StoreLink): Store {
  const { clock, database } = world;

  async function remotely<Result>(query: () => Promise<Result>): Promise<Result> {
    const fault = link.trouble && clock.now() < link.trouble.until ? link.trouble.fault : undefined;
    const latency = (): number => below(fault === "slow" ? 800 : 4);
    const arrives = fault === "unreachable" ? below(2) === 0 : fault !== "failing";
    const result = await new Promise<Result>((resolve) =>
      clock.after(outside, latency(), () => resolve(arrives ? query() : undefined)),
    ).finally(() => clock.sleep(latency()));
    if (fault === "failing") throw new Error(injected);
    if (fault !== "unreachable") return result;
    clock.after(link.host, recheckMs, () => link.onNews?.(undefined));
    throw new StoreUnreachable(injected);
  }

  async function commit(appends: Append[]): Promise<boolean[]> {
    const taken = await database.commit(appends);
    if (taken.includes(false)) world.reached.add("two servers race to append");
    for (const append of appends.filter((_, index) => taken[index])) {
      world.onAppend(link.host, append);
      for (const { link: other } of world.servers) {
        if (other !== link) clock.after(other.host, below(100), () => other.onNews?.([append.sessionId]));
      }
    }
    return taken;
  }

  const queries = Object.entries({ ...database, commit }).map(([name, query]) => [
    name,
    (...parameters: unknown[]) => remotely(() => Reflect.apply(query, database, parameters)),
  ]);
  return {
    ...Object.fromEntries(queries),
    watch(listener) {
      link.onNews = listener;
    },
  };
}
