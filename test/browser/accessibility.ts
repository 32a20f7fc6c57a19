import axe from "axe-core";
import type { Page } from "playwright-core";

/** One line for each element of the chat, or of what `selector` finds, that breaks one of axe's rules. */
export async function violationsIn(page: Page, selector = ".sc-panel, .sc-bubble"): Promise<string[]> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate((selector) => window.axe.run(selector), selector);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
