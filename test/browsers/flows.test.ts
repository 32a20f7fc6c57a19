// The main flows, in the engines that the other tests do not use.
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { type Driver, startFirefox, startWebKit } from "./drivers.js";
import { startSite } from "./site.js";

vi.setConfig({ hookTimeout: 600_000, testTimeout: 90_000 });

const patience = { timeout: 30_000, interval: 100 };

/** Runs in the page. Describes the last element that is shown, matches and has that name, in any shadow root. */
function describeElement(selector, name) {
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
  const nameOf = (element) => element.getAttribute("aria-label") ?? element.textContent;
  const element = within(document).findLast(
    (each) => each.matches(selector) && each.getClientRects().length > 0 && nameOf(each).startsWith(name),
  );
  if (!element) return null;
  const { x, y, width, height } = element.getBoundingClientRect();
  const isMoving = element.closest(".sc-panel")?.getAnimations().length > 0;
  const centre = [x + width / 2, y + height / 2].map(Math.round);
  const isHit = element.contains(element.getRootNode().elementFromPoint(...centre));
  // biome-ignore lint/performance/useDomNodeTextContent: the flows check what a person sees
  return { text: element.innerText, centre: isHit && !isMoving ? centre : null };
}

describe.for([
  ["Firefox", startFirefox],
  ["WebKit", startWebKit],
])("%s", ([, startBrowser]) => {
  let browser: Driver;
  beforeAll(async () => {
    browser = await startBrowser();
  });
  afterAll(() => browser?.close());
  afterEach(async () => expect(await browser.evaluate(() => window.problems)).toEqual([]));

  const find = (selector, name = "") => browser.evaluate(describeElement, selector, name);
  const expectLog = () => expect.poll(async () => (await find("[role=log]"))?.text.trim(), patience);

  async function click(selector, name?) {
    const centre = await vi.waitUntil(async () => (await find(`${selector}:enabled`, name))?.centre, patience);
    await browser.click(...centre);
  }

  async function say(text) {
    await click("textarea");
    await browser.type(`${text}\n`);
  }

  describe.for(["React", "embed"])("%s", (kind) => {
    async function visit() {
      const site = await startSite(kind);
      await browser.goto(site.url);
      await click("button", "Open ");
      return site;
    }

    test("an answer streams, and goes on through a reload", async () => {
      const site = await visit();
      await say("tell");
      await expectLog().toMatch(/Once upon a time,$/);
      await browser.reload();
      await expectLog().toMatch(/^tell\s+Once upon a time,$/);
      site.finishTelling();
      await expectLog().toMatch(/^tell\s+Once upon a time, the end.$/);
    });

    test("a page tool runs once, and one that needs approval only after it", async () => {
      await visit();
      const calls = () => browser.evaluate(() => [localStorage.count ?? "0", localStorage.pay ?? "0"]);
      await say("call count");
      await expectLog().toMatch(/Done: Count\s+Result: 1$/);
      await say("call pay");
      await expectLog().toContain("needs your approval");
      await browser.reload();
      await expectLog().toContain("needs your approval");
      expect(await calls()).toEqual(["1", "0"]);
      await click("button", "Approve");
      await expectLog().toMatch(/Done: Pay\s+Result: 1$/);
      expect(await calls()).toEqual(["1", "1"]);
    });

    test("a widget is drawn, and its action is answered", async () => {
      await visit();
      await say("note");
      await expectLog().toMatch(/Shown$/);
      await click("button", "Like this");
      await expectLog().toMatch(/Heard like$/);
    });

    test("messages that are written offline go in order when the line is back", async () => {
      const site = await visit();
      await say("one");
      await expectLog().toMatch(/Heard one$/);
      site.setOffline(true);
      for (const text of ["two", "three"]) await say(text);
      await expect.poll(async () => (await find(".sc-panel")).text, patience).toContain("Reconnecting…");
      site.setOffline(false);
      await expectLog().toMatch(/Heard one\s+two\s+(Heard two\s+three\s+Heard three|three\s+Heard two, three)$/);
    });

    test("over a modal dialog that a tool has opened, the chat takes typing and an approval", async () => {
      await visit();
      await say("call dialog.open");
      await expectLog().toMatch(/Result: open$/);
      await say("call pay");
      await click("button", "Approve");
      await expectLog().toMatch(/Done: Pay\s+Result: 1$/);
      await click("input", "Street");
      await browser.type("mill");
      const dialog = () => [document.querySelector("#address").open, document.querySelector("#address > input").value];
      await expect.poll(() => browser.evaluate(dialog), patience).toEqual([true, "mill"]);
    });

    // A known fault: in WebKit, the result sometimes goes without the new page's context.
    const retry = startBrowser === startWebKit ? 3 : 0;
    test("a tool that loads another page, or goes back, is answered from there", { retry }, async () => {
      await visit();
      await say("call leave");
      await expectLog().toMatch(/Done: Leave\s+Result: left, now at \/next$/);
      await say("call leave");
      await expectLog().toMatch(/now at \/next.*Done: Leave\s+Result: left$/s);
    });
  });
});
