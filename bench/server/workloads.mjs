import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cache } from "../install.mjs";
import { nowMs } from "../meters.mjs";
import { deltaLength } from "../prose.mjs";
import { median, percentile } from "../stats.mjs";
import { withCluster } from "./cluster.mjs";
import { withServer } from "./driver.mjs";
import { startTimes as providerStartTimes } from "./model.mjs";
import { withProvider } from "./provider.mjs";

export const pacedLoad = { streams: 200, deltas: 500, intervalMs: 20 };
const burstLoad = { streams: 50, deltas: 2_000, intervalMs: 0 };
const warmUp = { streams: 200, deltas: 100, intervalMs: 10 };

export function paced(name, { profile }) {
  return underLoad(name, [warmUp], pacedLoad, profile && "paced");
}

export function pacedOnPostgres(name) {
  return withCluster({ "one-node": 1, "two-nodes": 2 }[name], async ({ command, load }) => {
    await load(warmUp);
    await command("settle");
    const before = await command("databaseCpu");
    const figures = await measureLoad({ command, load }, pacedLoad);
    return { ...figures, databaseCpu: ((await command("databaseCpu")) - before) / deltasIn(pacedLoad) };
  });
}

export function pacedFromProvider(name, { profile }) {
  const profileFile = profile && name === "sidecall" && join(cache, "provider.cpuprofile");
  async function measure({ command, load }) {
    await load({ ...warmUp, intervalMs: pacedLoad.intervalMs });
    const here = (name) => (name === "startTimes" ? providerStartTimes : command(name));
    if (profileFile) await command("startProfile");
    const figures = await measureLoad({ command: here, load }, { ...pacedLoad, streams: 40 });
    if (profileFile) await command("writeProfile", profileFile).then(() => console.log(`Wrote ${profileFile}`));
    return figures;
  }
  return withProvider((url) => withServer(name, measure, url));
}

export function burst(name, { profile }) {
  return underLoad(name, [{ ...warmUp, intervalMs: 0 }, burstLoad], burstLoad, profile && "burst");
}

function underLoad(name, warmUps, plan, profileName) {
  const profileFile = name.startsWith("sidecall") && profileName && join(cache, `${profileName}.cpuprofile`);
  return withServer(name, async ({ command, load }) => {
    for (const each of warmUps) await load(each);
    await command("settle");
    const storedBefore = await command("storedBytes");
    if (profileFile) await command("startProfile");
    const figures = await measureLoad({ command, load }, plan);
    if (profileFile) await command("writeProfile", profileFile).then(() => console.log(`Wrote ${profileFile}`));
    const cpuUnsettled = await command("cpu");
    await command("settle");
    const cpuSettled = await command("cpu");
    const storedAfter = await command("storedBytes");
    const storedBytes = (storedAfter.pages - storedBefore.pages) / plan.streams;
    return {
      ...figures,
      laterCpu: storedBytes > 0 ? (cpuSettled - cpuUnsettled) / deltasIn(plan) : 0,
      storedBytes,
      storedPayload: (storedAfter.payload - storedBefore.payload) / plan.streams,
    };
  });
}

async function measureLoad({ command, load }, plan) {
  const cpuAtStart = await command("cpu");
  const turns = await load(plan);
  const cpuAtEnd = await command("cpu");
  const startTimes = await command("startTimes");
  const deltas = deltasIn(plan);
  const sum = (count) => turns.reduce((total, turn) => total + count(turn), 0);
  const holds = turns.flatMap((turn) => holdsOf(turn, startTimes[turn.id], plan.intervalMs));
  return {
    cpu: (cpuAtEnd - cpuAtStart) / deltas,
    deltasPerMessage: deltas / sum((turn) => turn.arrivals.length),
    bytes: sum((turn) => turn.bytesDown + turn.bytesUp) / deltas,
    bytesDown: sum((turn) => turn.bytesDown) / deltas,
    medianHold: median(holds),
    p99Hold: percentile(holds, 0.99),
  };
}

function deltasIn({ streams, deltas }) {
  return streams * deltas;
}

/** For each delta, the time from when it fell due at the model until the client had it. */
export function holdsOf({ arrivals }, start, intervalMs) {
  const holds = [];
  for (const { at, length } of arrivals) {
    while (holds.length < length / deltaLength) holds.push(at - (start + holds.length * intervalMs));
  }
  return holds;
}

export function openStreams(name) {
  return withServer(name, async ({ command, load }) => {
    await load(warmUp);
    await command("settle");
    const before = await command("liveHeap");
    const allOpen = Promise.withResolvers();
    let open = 0;
    const ended = load({ ...warmUp, staysOpen: true }, () => ++open === warmUp.streams && allOpen.resolve());
    await Promise.race([allOpen.promise, ended]);
    const during = await command("liveHeap");
    await command("release");
    await ended;
    return { heapKb: (during - before) / warmUp.streams / 1_000 };
  });
}

export function firstToken(name) {
  return withServer(name, async (driver) => ({ waitMs: await timeFirstToken(driver) }));
}

export async function timeFirstToken({ load, turn }) {
  await load({ ...warmUp, deltas: 10 });
  const waits = [];
  for (let sample = 0; sample < 20; sample++) {
    // Longer than a server may hold a delta, so that each question finds it idle.
    await sleep(70);
    const { askedAt, arrivals } = await turn({ deltas: 3, intervalMs: 20 });
    waits.push(arrivals[0].at - askedAt);
  }
  return median(waits);
}

export async function coldStart(name) {
  // The reading side's own imports are not the server's time.
  await import(`./contenders/${name}.mjs`);
  return withProvider((url) => {
    const start = nowMs();
    const measure = async ({ turn }) => ({ startMs: (await turn({ deltas: 1 })).arrivals[0].at - start });
    return withServer(name, measure, url);
  });
}
