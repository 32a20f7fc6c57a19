import { format, medians } from "./stats.mjs";

/** Prints one row, from each contender's runs. Less is better in every figure. */
export function report(row, samples) {
  const figures = new Map();
  console.log(`\n${row.name}: ${row.title}`);
  for (const [name, runs] of samples) {
    const typical = medians(runs);
    const values = runs.map((run) => run[row.figure]);
    if (!values.every((value) => value > 0)) throw new Error(`${name} gave no usable figure: ${values.join(", ")}.`);
    const spread = runs.length > 1 ? `(${format(Math.min(...values))} to ${format(Math.max(...values))})` : "";
    const figure = `${format(typical[row.figure]).padStart(7)} ${row.unit}`;
    console.log(`  ${name.padEnd(16)}${figure}  ${spread.padEnd(19)}${row.detail?.(typical) ?? ""}`.trimEnd());
    figures.set(name, typical[row.figure]);
  }
  const { verdict, isBehind } = compareWithGoal(row, figures);
  if (verdict) console.log(`  => ${verdict}`);
  if (row.note) console.log(`  Note: ${row.note}`);
  return { isBehind };
}

function compareWithGoal({ goal = {}, unit }, figures) {
  const own = figures.get("sidecall");
  if (own === undefined) return {};
  const peers = [...figures].filter(([name]) => !/^(sidecall|floor)/.test(name));
  const [peer, best] = peers.sort(([, a], [, b]) => a - b)[0] ?? [];
  const floor = figures.get("floor");
  const isBehind = own > best;
  const outcome = (isMet) => (isMet ? "met" : "MISSED");
  const sentences = [
    peer &&
      (isBehind ? `BEHIND: ${format(own / best)}x more than ${peer}.` : `${format(best / own)}x less than ${peer}.`),
    peer && goal.timesLess && `Goal, ${goal.timesLess}x less: ${outcome(best / own >= goal.timesLess)}.`,
    peer && goal.within && `Goal, within ${goal.within}x: ${outcome(own <= best * goal.within)}.`,
    floor && goal.ofFloor && `Goal, at most ${goal.ofFloor}x the floor: ${outcome(own <= floor * goal.ofFloor)}.`,
    goal.atMost && `Goal, at most ${format(goal.atMost)} ${unit}: ${outcome(own <= goal.atMost)}.`,
  ];
  return { verdict: sentences.filter(Boolean).join(" "), isBehind: own > best * (goal.within ?? 1) };
}
