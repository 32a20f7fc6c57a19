// The steps that run in the page. `contender` is one of contenders/, loaded before this.
const nextFrame = () => new Promise(requestAnimationFrame);
const all = (selector) => document.querySelectorAll(selector);

/** Mounts the chat, and waits until its messages have been painted. */
export async function open(setup) {
  const start = performance.now();
  contender.mount(document.getElementById("root"), setup);
  while (!document.querySelector(contender.selectors.message)) await nextFrame();
  await nextFrame();
  await nextFrame();
  return { elapsedMs: performance.now() - start };
}

/** Scrolls up fast, and asks for earlier messages at the top until there are no more. */
export async function scrollToStart() {
  const frames = [];
  const log = document.querySelector("[role=log]");
  await timingFrames(frames, async () => {
    while (log.scrollTop > 0 || contender.hasOlder?.()) {
      if (log.scrollTop > 0) log.scrollBy(0, -2_000);
      else await contender.loadOlder();
      await nextFrame();
    }
  });
  return { frames };
}

/** Asks the question, and notes each time that the answer changes on the page. */
export async function stream({ question, timesFrames }) {
  const [frames, updates] = [[], []];
  const isInAnswer = ({ target }) =>
    (target.closest ? target : target.parentElement)?.closest(contender.selectors.answer);
  const observer = new MutationObserver((changes) => changes.some(isInAnswer) && updates.push(performance.now()));
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  // Timing each frame is script too, so it is left out where script time is the figure.
  await (timesFrames ? timingFrames(frames, () => contender.ask(question)) : contender.ask(question));
  // A throttled page draws its last words a little later.
  for (let seen; seen !== updates.length; await new Promise((resolve) => setTimeout(resolve, 250))) {
    seen = updates.length;
  }
  observer.disconnect();
  return { frames, updateGapMs: (updates.at(-1) - updates[0]) / (updates.length - 1) };
}

export function read() {
  const { message, answer } = contender.selectors;
  return { messageCount: all(message).length, text: [...all(answer)].at(-1).textContent };
}

async function timingFrames(frames, work) {
  let isDone = false;
  async function watch() {
    for (let last = await nextFrame(); !isDone; ) {
      const now = await nextFrame();
      frames.push(now - last);
      last = now;
    }
  }
  const watching = watch();
  await work();
  isDone = true;
  await watching;
}
