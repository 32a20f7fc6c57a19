import { readdirSync } from "node:fs";
import axe from "axe-core";
import { buildSync } from "esbuild";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { expectText, test } from "./browser.js";

const refundCard = "Refund needs your approval Refund €40 to Ann Lee Details Add a reason Deny Approve";
const tagCard =
  "Tag ticket needs your approval Tag ticket 1042 as urgent Details " +
  "Add a reason Ask each time Allow in this conversation Always allow Deny Approve";

const pageList = "Conversations 4 March 2025 My order 15:00 Sizes 10:00";
const pageChat = "Where is my order? It left Leeds this morning.";

const fileLimits = "Images and PDFs up to 10 MB. Text up to 256 kB.";

/** What each story reads as, by file. */
const texts = {
  layouts: {
    Welcome: "Assistant How can I help? Track my order Find boots for winter",
    ExtraButton: "Assistant Help centre Ask about your order.",
    Page: `Assistant New conversation ${pageList} ${pageChat}`,
    PageOnAPhone: `Assistant ${pageChat}`,
  },
  markdown: {
    Citation: "Wax them twice a year. 1",
    Footnote: "They dry in a day.1 Or two, after rain.",
    Maths: "The area is: 1 2",
    Code: 'ts // Both boots. await wax("left", "right"); ',
    RightToLeft: "Gore-Tex قماش يمنع دخول الماء.",
  },
  background: {
    Started: "Running: Export orders… Cancel",
    WithProgress: "Running: Export orders… 400 of 1,000 Cancel",
    Cancelled: "Cancelled: Export orders Anything that it had already done still stands.",
    Reminder: "Reminder: Call the cobbler Due Mar 14, 2020, 9:00 AM Cancel",
    WaitingForAnAnswer: "Refund is waiting for your answer",
    CutOffWhileWaiting: "Refund was cut off while it waited for your answer",
  },
  tools: {
    Preparing: "Preparing Add to cart…",
    Requested: "Waiting for Add to cart…",
    Executing: "Running: Add to cart…",
    AwaitingApproval:
      "Add to cart needs your approval Product Chelsea boot Size 42 Extras Cedar trees Gift wrap Details Add a reason Deny Approve",
    Succeeded: "Done: Add to cart",
    Denied: "Not done: Add to cart You declined.",
    Failed: "Failed: Add to cart Size 42 is sold out.",
    Cancelled: "Not done: Add to cart It was stopped first.",
    NotRunYet: "Add to cart has not run yet, because a new message came first",
    TimedOut: "Not done: Add to cart The time for it ran out.",
    OutcomeUnknown:
      "May or may not be done: Add to cart It started, but never reported back. Check before trying again.",
    UnknownTool: "The assistant tried cart.share, which is not available here",
    HumanTool: "Which size? 41 42 43 Skip",
    HumanToolWithNoRenderer: "Choose a size cannot be answered here Sizes 41 42 43 Details Dismiss",
  },
  conversation: {
    Editing:
      "The answer and your next message will be removed. What was already done will not be undone: Refund €40 " +
      "Cancel Send Done: Refund €40 Refunded. Thanks. Talk to a person",
    AfterAnEdit:
      "Done: Refund €40 From an answer that was removed. It has not been undone. Exchange my boots. Talk to a person",
    Regenerating:
      "Write it. Edited Reply Undo Written. The answer will be replaced. The assistant's changes to Reply will be undone. " +
      "Cancel Regenerate Talk to a person",
    StoppedEarly: "Refund my boots. Retry Talk to a person",
    Failed: "Refund my boots. The assistant could not answer. Reference: 7f3a9c Retry Talk to a person",
    TooLong: "Dear Ann Not sent: This is 8,928 characters too long. Discard Edit Talk to a person",
    Arabic: "Refund my boots. إعادة المحاولة التحدث إلى موظف",
    German: "Refund my boots. Erneut versuchen Mit einer Person sprechen",
    Japanese: "Refund my boots. 再試行 担当者と話す",
    FollowUps: "Refund my boots. Refunded. When will it arrive? Talk to a person",
  },
  handoff: {
    Waiting: "My heel broke. Waiting for a person to join. Waiting for a person… Stop waiting",
    Held: "My heel broke. Waiting for a person to join. Support has joined the conversation. Support Sorry! You are talking to Support",
    Unanswered:
      "My heel broke. Waiting for a person to join. Nobody is available right now. The assistant can go on helping. Talk to a person",
    Unread: "Assistant Conversations 4 March 2025 My heel broke 15:00 · Unread Sizes 10:00 1 March 2025 Returns 12:00",
  },
  approvals: {
    FromSchema:
      "Refund needs your approval Ticket 1042 Amount 40 In euros, up to what was paid. Details Add a reason Deny Approve",
    Editable:
      "Refund needs your approval Refund €40 to Ann Lee Amount In euros, up to what was paid. Details Add a reason Deny Approve",
    Rememberable: tagCard,
    Several: `${refundCard} ${tagCard} Waiting for you: 2 Deny all Approve all`,
    Endings:
      "Done: Refund €25 to Ann Lee With your changes. Done: Tag ticket 1042 as urgent You allowed this in advance. " +
      "Not done: Refund €40 to Ann Lee You declined: Offer a voucher Not done: Refund The assistant's request could not be used.",
    Folded: `3 steps done · Find customer, Read ticket ${refundCard}`,
    Grants:
      "Allowed without asking Tag ticket In all conversations · Only for: urgent Ask again Close ticket In this conversation Ask again",
  },
  state: {
    Editing: "Editing Reply…",
    Edited: "Edited Reply Undo",
    Remembered: "Saved in Memory, for all your conversations Wears size 42 Undo",
    Undone: "Undone: the change to Memory",
  },
  composer: {
    Buttons: "Mention Clear",
    Menu: "",
    Mentions: "/refund @Ann Lee",
    Files: `orders.xlsx 12 kB heel.jpg ${fileLimits}`,
    RefusedFiles:
      "IMG_1.HEIC HEIC images cannot be read. Save it as JPEG or PNG, or send a screenshot. bank.pdf 12 kB " +
      `This PDF is protected. If it needs a password to open, attach a copy without the password. ${fileLimits}`,
  },
  memories: { List: "What the assistant remembers Memory Clear Facts Wears size 42 Prefers email to calls" },
  page: {
    Click:
      "Click needs your approval Click “Remove” (Chelsea boot) Details Add a reason Ask each time Allow the rest of this request Deny Approve",
    Submit: "Click needs your approval Submit the form with “Pay now” Details Add a reason Deny Approve",
    Done: "Done: Click “Remove” (Chelsea boot)",
  },
  subagents: {
    Working:
      "Running: Billing specialist… Steps I will look at the invoices. Done: Look up invoices Invoice 1042 was charged twice.",
    Answered: "Done: Billing specialist Steps",
    AsksForApproval:
      "From Billing specialist Refund needs your approval Invoice 1042 Amount 25 Details Add a reason Deny Approve",
  },
  widgets: {
    Streaming: "Your order Chelsea boot €240 Cedar tr …",
    Complete: "Your order Chelsea boot €240 Cedar trees €35",
    Interrupted: "Your order Chelsea boot €240 Cedar tr …",
    Failed: "Receipt could not be shown.",
    Unknown: "This page cannot show Store map.",
    Throwing: "Chart could not be shown.",
  },
};

const files = readdirSync("web/stories").flatMap((name) => /^(.+)\.stories\.ts$/.exec(name)?.[1] ?? []);

// Does what Storybook does with a story: gives its `args` to its file's `component`.
const entry = `
  import { createElement } from "react";
  import { createRoot } from "react-dom/client";
  ${files.map((file) => `import * as ${file} from "./web/stories/${file}.stories.ts";`).join("")}
  window.stories = { ${files} };
  const root = createRoot(document.body.appendChild(document.createElement("div")));
  window.show = (file, name) => root.render(createElement(stories[file].default.component, stories[file][name].args));
`;

const [bundle] = buildSync({
  stdin: { contents: entry, resolveDir: "." },
  bundle: true,
  write: false,
  tsconfig: "tsconfig.json",
  // The root's React, even where Storybook has installed its own.
  alias: { react: "react", "react-dom": "react-dom" },
  define: { "process.env.NODE_ENV": '"development"' },
}).outputFiles;

async function open(page: Page) {
  await page.setContent(
    '<!doctype html><html lang="en"><title>Stories</title><header><h1>Stories</h1><h2>Chat</h2></header>',
  );
  await page.addScriptTag({ content: bundle.text });
  return {
    show: (file: string, name: string) => page.evaluate(([file, name]) => window.show(file, name), [file, name]),
    pane: (scheme: string) => page.getByRole("region", { name: scheme }),
  };
}

test("every story has a text to be checked against", async ({ page }) => {
  await open(page);
  const namesIn = (all) =>
    Object.entries(all).flatMap(([file, each]) => Object.keys(each).map((name) => `${file} ${name}`));
  const found = namesIn(await page.evaluate(() => window.stories)).filter((name) => !name.endsWith(" default"));
  expect(found.sort()).toEqual(namesIn(texts).sort());
});

for (const [file, stories] of Object.entries(texts)) {
  test(`the stories of ${file} show their state in light and dark, and pass axe`, { timeout: 90_000 }, async ({
    page,
  }) => {
    const { show, pane } = await open(page);
    await page.addScriptTag({ content: axe.source });
    for (const [name, text] of Object.entries(stories)) {
      await show(file, name);
      for (const scheme of ["light", "dark"]) {
        const words = async () => (await pane(scheme).innerText()).replace(/\s+/g, " ");
        await expect.poll(words, { message: `${name}, ${scheme}` }).toBe(text);
      }
      // The two panes have the same landmarks.
      const { violations } = await page.evaluate(() =>
        window.axe.run({ rules: { "landmark-unique": { enabled: false } } }),
      );
      const problems = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.failureSummary}`));
      expect.soft(problems, name).toEqual([]);
    }
  });
}

test("an open menu passes axe in light and dark", async ({ page }) => {
  const { show, pane } = await open(page);
  await page.addScriptTag({ content: axe.source });
  await show("composer", "Menu");
  for (const scheme of ["light", "dark"]) {
    await pane(scheme).getByRole("textbox").press("End");
    await expectText(pane(scheme).getByRole("option")).toMatch(/^Ann Lee\s+Berlin\s+Anton Roy\s+Lyon$/);
    expect((await page.evaluate(() => window.axe.run())).violations).toEqual([]);
  }
});

test("an interrupted widget is dimmed, and a streaming one is not", async ({ page }) => {
  const { show, pane } = await open(page);
  const opacityOf = async (name: string) => {
    await show("widgets", name);
    const widget = pane("light").locator(`[data-status=${name.toLowerCase()}]`);
    return Number(await widget.evaluate((element) => getComputedStyle(element).opacity));
  };
  expect(await opacityOf("Streaming")).toBe(1);
  expect(await opacityOf("Interrupted")).toBeLessThan(1);
});

test("a story's buttons work with no server, in each pane by itself", async ({ page }) => {
  const { show, pane } = await open(page);
  const press = async (scheme: string, name: string, text: string) => {
    await pane(scheme).getByRole("button", { name }).click();
    await expectText(pane(scheme)).toBe(text);
  };
  await show("tools", "AwaitingApproval");
  await press("light", "Approve", "Running: Add to cart…");
  await press("dark", "Deny", "Not done: Add to cart\nYou declined.");
  await show("tools", "HumanTool");
  await press("light", "42", "You answered Choose a size");
  await press("dark", "Skip", "Not done: Choose a size\nYou declined.");
  await show("tools", "HumanToolWithNoRenderer");
  await press("light", "Dismiss", "Not done: Choose a size\nIt was stopped first.");
});
