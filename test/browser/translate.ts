/** Translates the panel into capitals, as a browser's translator changes a page. Its service cannot be run in a test. */
export function translate(page, how = "replace") {
  return page.locator(".sc-panel").evaluate((panel, how) => {
    const walker = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts.filter((each) => each.data.trim() && !each.parentElement.closest("font, textarea"))) {
      const [outer, inner] = [document.createElement("font"), document.createElement("font")];
      outer.append(inner);
      const translated = text.data.toUpperCase();
      if (how === "replace") text.replaceWith(outer);
      else text.before(outer);
      inner.append(how === "replace" ? translated : Object.assign(text, { data: translated }));
      // Another language may have its words in another order.
      if (outer.previousSibling?.localName === "em") outer.parentNode.prepend(outer.previousSibling);
    }
  }, how);
}
