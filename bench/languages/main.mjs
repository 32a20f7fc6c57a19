// Asks the server at the first argument each of the other arguments at once. Prints the answers and its CPU time.
import { createChatOverlay } from "sidecall/client";
import { cpuMicroseconds } from "../meters.mjs";

const [basePrefix, ...questions] = process.argv.slice(2);

async function ask(question) {
  const overlay = createChatOverlay({ basePrefix, agent: "bench", headers: () => ({ authorization: "Bearer node" }) });
  await overlay.send(question);
  return (await overlay.whenIdle()).items.at(-1).text;
}

const before = cpuMicroseconds();
const answers = await Promise.all(questions.map(ask));
console.log(JSON.stringify({ answers, cpu: cpuMicroseconds() - before }));
