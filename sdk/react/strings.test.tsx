import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { chooseWords } from "./choose-words.js";
import { ChatComposer, ChatOverlayProvider, createChatOverlay, english, turkish } from "./index.js";

function composerWith(strings) {
  return renderToStaticMarkup(
    <ChatOverlayProvider overlay={createChatOverlay()} strings={strings}>
      <ChatComposer />
    </ChatOverlayProvider>,
  );
}

test("each overlay has its own words, and those that it leaves out are English", () => {
  expect(composerWith(turkish)).toContain('aria-label="Gönder"');
  expect(composerWith({ send: "Post" })).toMatch(/placeholder="Ask anything".*aria-label="Post"/);
  expect(composerWith(undefined)).toContain('aria-label="Send"');
  expect(chooseWords({ strings: { callStatus: { failed: "Oh no" } } }, "en").words.callStatus).toEqual({
    ...english.callStatus,
    failed: "Oh no",
  });
});

test("Turkish has each sentence, with a place for a name wherever English has one", () => {
  const placesIn = (words) =>
    typeof words === "object" && !words.other
      ? Object.fromEntries(Object.entries(words).map(([key, each]) => [key, placesIn(each)]))
      : Boolean((words?.other ?? words)?.includes("{}"));
  expect(placesIn(turkish)).toMatchObject(placesIn(english));
});
