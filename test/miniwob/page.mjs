// What is added to each task's page: a chat with no UI, and a person who allows whatever is asked.
import { createChatOverlay } from "sidecall/client";
import { controlPage } from "sidecall/page";

window.runEpisode = async () => {
  const overlay = createChatOverlay({ basePrefix: "/assistant", storageKey: null });
  controlPage(overlay);
  await overlay.send("Do what the page says.");
  for (;;) {
    const { items, run } = await overlay.whenIdle();
    const asking = items.find(({ status }) => status === "awaiting-approval");
    if (!asking) return { run, reward: WOB_RAW_REWARD_GLOBAL };
    await overlay.approve(asking.callId, { remember: asking.terms.remember[0] });
  }
};
