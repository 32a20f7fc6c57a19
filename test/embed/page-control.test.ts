import { expect } from "vitest";
import { chatIn, expectText, test } from "../browser/browser.js";
import { startSite } from "../browser/page-control/site.js";
import { trustedTypes } from "./site.js";

const policy = { "content-security-policy": `default-src 'self'; ${trustedTypes}` };
const tag = (attributes) => `<script src="/chat/embed.js" ${attributes}></script>`;

test("under a strict policy, a request goes on across page loads, and submitting a form asks", async ({ page }) => {
  const pageOf = (main) => `${tag('data-page-control="main"')}<nav>Outside</nav><main>${main}</main>`;
  const pages = {
    "/": pageOf('<a href="/form">Write to us</a>'),
    "/form": pageOf('<form action="/sent"><input name="text" aria-label="Text"><button>Post</button></form>'),
    "/sent": pageOf("<h1>Thank you</h1>"),
  };
  const { url, results, paths } = await startSite(pages, policy);
  await page.goto(url);
  const chat = chatIn(page);
  const card = page.locator(".sc-ask");
  const writing = [["read"], ["fill", "Text", { value: "hi" }], ["click", "Post"], ["click", "Post", { submit: true }]];
  await chat.say(JSON.stringify([["read"], ["click", "Write"], ...writing, ["read"]]));
  await card.getByRole("combobox").selectOption("turn");
  await chat.button("Approve").click();

  await page.waitForURL("**/form");
  await expectText(card).toContain("Submit the form with “Post”");
  expect(results.at(-1)).toContain("That submits a form, so nothing was done.");
  expect([await card.getByRole("combobox").count(), paths.includes("/sent?text=hi")]).toEqual([0, false]);
  await chat.button("Approve").click();

  await page.waitForURL("**/sent?text=hi");
  await expectText(chat.log).toContain("Finished 7");
  await expectText(chat.log).toContain("Done: Click “Write to us”");
  expect(results.at(-1)).toEqual({ path: "/sent", untrustedText: "# Thank you" });
});

test("a page that has not asked for page control neither offers its tools nor loads its code", async ({ page }) => {
  const { url, results, paths } = await startSite({ "/": `${tag("")}<p>Hello</p>` }, policy);
  await page.goto(url);
  const chat = chatIn(page);
  await chat.say('[["read"]]');
  await expectText(chat.log).toContain("Finished 1");
  expect(JSON.stringify(results)).not.toContain("Hello");
  expect(paths.filter((path) => path.includes("embed-page"))).toEqual([]);
});
