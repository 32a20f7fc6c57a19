import { useChatOverlay } from "sidecall/react";

/** Things to ask on this page. They are private, so that page control cannot send itself a message. */
export function Asks({ phrases }: { phrases: string[] }) {
  const overlay = useChatOverlay();

  function say(text: string): void {
    overlay.open();
    // A message that fails shows in the chat, with a button to try again.
    overlay.send(text).catch(() => {});
  }

  return (
    <section className="asks" data-sidecall-private>
      <h2>Ask the assistant</h2>
      {phrases.map((phrase) => (
        <button key={phrase} type="button" onClick={() => say(phrase)}>
          {phrase}
        </button>
      ))}
    </section>
  );
}
