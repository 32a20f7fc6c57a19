import { InvalidValue, shuttingDown } from "../refusal.js";
import type { Services } from "../runtime/job.js";
import { type ConsumeOptions, type EventConsumer, type EventHandler, startConsumer } from "./consumer.js";

/** The consumers that run on this server. */
export function createConsumers(services: Services) {
  const running = new Map<string, ReturnType<typeof startConsumer>>();
  let isClosed = false;
  return {
    start(name: string, handler: EventHandler, options?: ConsumeOptions): EventConsumer {
      if (isClosed) throw shuttingDown();
      // Two handlers under one name would each get only some of the events.
      if (running.has(name)) throw new InvalidValue(`The consumer ${JSON.stringify(name)} is already running.`);
      const started = startConsumer(services, name, handler, options);
      running.set(name, started);
      const stop = (): Promise<void> => {
        if (running.get(name) === started) running.delete(name);
        return started.consumer.stop();
      };
      return { ...started.consumer, stop };
    },
    run: () => Promise.all([...running.values()].map(({ run }) => run())),
    close() {
      isClosed = true;
      return Promise.all([...running.values()].map(({ consumer }) => consumer.stop()));
    },
  };
}
