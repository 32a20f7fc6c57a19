import axe from "axe-core";
import type { Page } from "playwright-core";

/** One line for each element of the chat that breaks one of axe's rules. */
export async function violationsIn(page: Page): Promise<string[]> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run(".sc-panel, .sc-bubble"));
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
