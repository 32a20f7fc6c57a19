import { expect, vi } from "vitest";
import { violationsIn } from "./accessibility.js";
import { expectCount, expectText, test } from "./browser.js";
import { book } from "./fixture/contract.js";
import { openFixture } from "./fixture/site.js";

// Each test is a long story, and axe is slow.
vi.setConfig({ testTimeout: 90_000 });

const booking = ({ step, resultOf }) => (step === 0 ? { call: book } : `\`${JSON.stringify(resultOf(book).value)}\``);
const answerIn = async (chat) => JSON.parse(await chat.log.locator("code").last().innerText());

test("a tool's question is a form that outlasts a reload, shows a refusal, and gives typed values", async ({
  page,
}) => {
  const { chat, site } = await openFixture(page, booking);
  const form = chat.log.getByRole("form", { name: "Book a fitting" });
  await chat.say("go");
  await form.waitFor();
  await page.reload();
  await expectText(form).toContain("When shall we fit your boots?");
  const hiddenAbove = async () => (await chat.log.boundingBox()).y - (await form.boundingBox()).y;
  await expect.poll(hiddenAbove).toBeLessThan(0);
  expect(await violationsIn(page)).toEqual([]);
  await chat.button("Submit").click();
  await expectCount(form.locator("input:invalid")).toBe(3);
  await expectText(form.getByRole("alert")).toBe("This is required.");
  expect(site.count("SubmitToolResult")).toBe(0);

  await form.getByLabel("Email").fill("ann@shop.example");
  await form.getByLabel("Code").fill("lower");
  await form.getByLabel("South").check();
  await form.getByLabel("chelsea").check();
  await form.getByLabel("Remind me").uncheck();
  await chat.button("Submit").click();
  await expectText(form.getByRole("alert")).toBe("Code is not valid.");
  await expectCount(form.locator("[aria-invalid=true]:focus")).toBe(1);
  await form.getByLabel("Code").fill("");
  await form.getByLabel("Width").selectOption("wide");
  await form.getByLabel("Email").press("Enter");
  await expectText(chat.log).toMatch(/You answered Book a fitting.*}$/s);
  expect((await answerIn(chat)).value).toEqual({
    email: "ann@shop.example",
    time: "2030-05-06T09:30:00.000Z",
    size: 42,
    shop: "s",
    width: "wide",
    styles: ["hiker", "chelsea"],
    remind: false,
  });

  for (const [button, status] of [
    ["Decline", "denied"],
    ["Dismiss", "cancelled"],
  ]) {
    await chat.say("again");
    await chat.button(button).click();
    await expect.poll(() => answerIn(chat)).toEqual({ status });
  }
});

test("a link in a question shows its whole address and its true host, and opens apart from the page", async ({
  page,
}) => {
  const url = "https://pаy.example/deposit?booking=7&return=https://shop.example/account/fittings";
  const { chat } = await openFixture(page, (turn) =>
    turn.step === 0 ? { call: book, input: { url } } : booking(turn),
  );
  await chat.say("go");
  const form = chat.log.getByRole("form", { name: "Book a fitting" });
  const { host, href } = new URL(url);
  await expectText(form).toContain(`${href}\nThis address has unusual letters`);
  const link = form.getByRole("link", { name: `Open ${host}` });
  expect(await link.evaluate(({ href, target, rel }: HTMLAnchorElement) => [href, target, rel])).toEqual([
    href,
    "_blank",
    "noopener noreferrer",
  ]);
  expect(await violationsIn(page)).toEqual([]);
  await chat.button("Done").click();
  await expect.poll(() => answerIn(chat)).toEqual({ status: "answered", value: {} });
});
