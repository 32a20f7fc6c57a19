// What the player, a web stream and JSON.parse cost with no library. It reads text only.
import { eventStream } from "../sse.mjs";

export function record({ deltas }) {
  return { stream: eventStream({ opening: [], deltas, closing: [] }) };
}

export async function receive({ history }, onValue) {
  const answer = { text: "" };
  const messages = [...history, { text: "Go on." }, answer];
  const decoder = new TextDecoder();
  for await (const frame of (await fetch("/")).body) {
    answer.text += JSON.parse(decoder.decode(frame).slice("data: ".length));
    onValue(answer.text);
  }
  return { value: answer.text, messageCount: messages.length };
}
