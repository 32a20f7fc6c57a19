import { expect } from "vitest";
import { expectCount, expectText, test } from "../browser/browser.js";
import { startSite, visit } from "./site.js";

test("maths, colours and rare entities each load when first needed, from another origin, under a strict policy", async ({
  page,
}) => {
  const site = await startSite();
  const chat = await visit(page, site);
  const loaded = () => site.downloads.slice(2);
  await chat.say("plain &eacute; for $5 or $10");
  const answer = chat.log.locator(".sc-markdown").last();
  await expectText(answer).toBe("Heard plain é for $5 or $10");
  expect(loaded()).toEqual([]);

  await chat.say(
    String.raw`\(\boldsymbol{x}^2\) $$\begin{equation}a\label{top}\end{equation}$$ \(\href{/x}{y}\) \(\def\a{\a\a}\a\) \(\frac{\)`,
  );
  await expectCount(answer.locator("math")).toBe(2);
  await expectText(answer.locator(".sc-tex")).toBe("\\href{/x}{y}\n\\def\\a{\\a\\a}\\a\n\\frac{");
  expect(await answer.locator("[id], [href]").count()).toBe(0);

  await chat.say("this\n```PY\nreturn '<b>'\n```");
  await expectText(answer.locator("[data-token]")).toBe("return\n'<b>'");

  await chat.say("&check; &HilbertSpace; &nope;");
  await expectText(answer).toBe("Heard ✓ ℋ &nope;");
  expect(loaded()).toEqual(["embed-maths.js", "embed-highlight.js", "embed-entities.js"]);
});
