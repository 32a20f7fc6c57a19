import assert from "node:assert/strict";
import { format, percentile } from "../stats.mjs";
import { history, mixedAnswer, oneBlock, question } from "./conversation.mjs";
import { withPage } from "./driver.mjs";

/** Opens a chat, goes back to its start so that all of it is on the page, and streams the answer. */
function visit(name, earlier, { profile, timesFrames, answer = mixedAnswer }) {
  return withPage(name, { history: earlier, answer }, { profile }, async (step) => {
    const opening = await step("open");
    const scrolling = await step("scrollToStart");
    const streaming = await step("stream", { question, timesFrames });
    const { messageCount, text } = await step("read");
    const expected = answer.join("").replace(name === "floor" ? "" : /[#*`|-]/g, "");
    assert.equal(text.replace(/\s/g, ""), expected.replace(/\s/g, ""), `${name} shows the wrong text`);
    assert.equal(messageCount, earlier.length + 2, `${name} shows the wrong number of messages`);
    return { opening, scrolling, streaming };
  });
}

async function markdown(name, { profile }) {
  const { scriptMs, threadMs, updateGapMs } = (await visit(name, history(200), { profile })).streaming;
  return { scriptMs, threadMs, updateGapMs };
}

async function longThread(name, { profile }) {
  const { opening, scrolling, streaming } = await visit(name, history(5_000, 50), { profile, timesFrames: true });
  return {
    openMs: opening.elapsedMs,
    openThreadMs: opening.threadMs,
    scrollLongestMs: Math.max(...scrolling.frames),
    scrollP95Ms: percentile(scrolling.frames, 0.95),
    streamLongestMs: Math.max(...streaming.frames),
    streamP95Ms: percentile(streaming.frames, 0.95),
    streamThreadMs: streaming.threadMs,
  };
}

function blockRow(kind, what) {
  const stream = async (name, profile, length) =>
    (await visit(name, history(2), { profile, answer: oneBlock(kind, length) })).streaming;
  return {
    name: `long-${kind}`,
    title: `Work on the page's thread, layout and paint included, for an answer that is one ${what} of 200 kB`,
    async workload(name, { profile }) {
      const smallMs = (await stream(name, false, 20_000)).threadMs;
      const { threadMs, scriptMs, updateGapMs } = await stream(name, profile, 200_000);
      return { smallMs, threadMs, scriptMs, updateGapMs };
    },
    contenders: ["sidecall", "ai-sdk"],
    figure: "threadMs",
    unit: "ms",
    detail: (run) => `${updateRate(run)}; script ${format(run.scriptMs)} ms; ${format(run.smallMs)} ms for 20 kB`,
  };
}

const updateRate = ({ updateGapMs }) => `${format(1_000 / updateGapMs)} updates/s`;

export const browserRows = [
  {
    name: "chromium",
    title: "Chromium script time for a Markdown answer, after 200 earlier messages",
    workload: markdown,
    contenders: ["sidecall", "ai-sdk", "streamdown", "floor"],
    figure: "scriptMs",
    unit: "ms",
    goal: { timesLess: 2 },
    detail: (run) => `${updateRate(run)}; ${format(run.threadMs)} ms with layout, paint and the rest`,
    note:
      "Both peers are useChat, throttled to 50 ms: with memoized react-markdown blocks, and with Streamdown. " +
      "Chromium's ScriptDuration leaves out code that runs after an awaited read, which only the larger figure has.",
  },
  {
    name: "chromium-gap",
    title: "Mean time between updates of that answer on the page",
    workload: markdown,
    contenders: ["sidecall"],
    figure: "updateGapMs",
    unit: "ms",
    goal: { atMost: 50 },
    detail: updateRate,
  },
  blockRow("code", "code block"),
  blockRow("table", "table"),
  blockRow("list", "list"),
  blockRow("paragraph", "paragraph"),
  {
    name: "thread",
    title: "Opening a thread of 5,000 items in Chromium, until it is painted",
    workload: longThread,
    contenders: ["sidecall"],
    figure: "openMs",
    unit: "ms",
    detail: (run) => `${format(run.openThreadMs)} ms of work on the page's thread`,
  },
  {
    name: "thread-frame",
    title: "Longest frame while that thread streams, after a scroll to its start has loaded all of it",
    workload: longThread,
    contenders: ["sidecall"],
    figure: "streamLongestMs",
    unit: "ms",
    detail: (run) =>
      `p95 ${format(run.streamP95Ms)}, ${format(run.streamThreadMs)} ms of work in all; ` +
      `while scrolling, longest ${format(run.scrollLongestMs)} and p95 ${format(run.scrollP95Ms)}`,
    note: "A frame that is on time takes 16.7 ms.",
  },
];
