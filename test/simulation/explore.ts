import fc from "fast-check";
import type { Cluster } from "./world.js";

// SIMULATION_RUNS and SIMULATION_SEED choose how many scripts are played, and which.
// SIMULATION_SCRIPT replays one that a failure printed. SIMULATION_SHRINK=no reports a failure as it was found.
const { SIMULATION_RUNS, SIMULATION_SEED = 1, SIMULATION_SCRIPT, SIMULATION_SHRINK } = process.env;

export const givenScript = SIMULATION_SCRIPT && JSON.parse(SIMULATION_SCRIPT);

export const timeoutFor = (defaultRuns: number): number => 120_000 + Number(SIMULATION_RUNS ?? defaultRuns) * 1_000;

interface Exploration<Script> {
  scripts: fc.Arbitrary<Script>;
  /** Played first. */
  examples?: Script[];
  simulate(script: Script): Promise<Cluster>;
  defaultRuns: number;
  /** The test that can replay a script. */
  file: string;
}

/** Plays scripts until one breaks a guarantee. Gives the interesting states that they reached. */
export async function explore<Script>({ scripts, examples = [], simulate, defaultRuns, file }: Exploration<Script>) {
  const reached = new Set<string>();
  const holds = fc.asyncProperty(scripts, async (script) => {
    for (const state of (await simulate(script)).reached) reached.add(state);
  });
  const { counterexample, errorInstance, numRuns } = await fc.check(holds, {
    numRuns: Number(SIMULATION_RUNS ?? defaultRuns),
    seed: Number(SIMULATION_SEED),
    endOnFailure: SIMULATION_SHRINK === "no",
    examples: examples.map((script) => [script]),
  });
  if (!counterexample) return reached;
  const replay = `SIMULATION_SCRIPT='${JSON.stringify(counterexample[0])}' npx vitest run --project source ${file}`;
  throw new Error(`Script ${numRuns} of seed ${SIMULATION_SEED} failed. To replay it:\n\n${replay}\n`, {
    cause: errorInstance,
  });
}
