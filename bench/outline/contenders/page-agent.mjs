// The part of the page-agent package that reads a page, on its defaults: the whole page, as Sidecall's outline is.
import { PageController } from "@page-agent/page-controller";

const controller = new PageController();

export async function read() {
  const text = await controller.updateTree();
  await controller.cleanUpHighlights();
  return text;
}

export const controls = () => [...controller.selectorMap.values()].map(({ ref }) => ref);
