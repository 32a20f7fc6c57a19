import type { ReactNode } from "react";
import { useStrings } from "./provider.js";

interface WelcomeProps {
  greeting: ReactNode;
  /** Whether the conversation is empty, and waits for its first message. */
  isInviting: boolean;
  children: ReactNode;
}

/** A longer greeting is a paragraph, and is set as one. */
const headlineLength = 90;

/** The greeting. While the conversation is empty it is a headline, with the first messages to choose from below it. */
export function Welcome({ greeting, isInviting, children }: WelcomeProps): ReactNode {
  const strings = useStrings();
  const words = greeting ?? strings.welcome;
  const isHeadline = isInviting && typeof words === "string" && words.length <= headlineLength;
  return (
    <div className="sc-welcome">
      {words && (
        <div className="sc-greeting" dir="auto" data-headline={isHeadline || undefined}>
          {words}
        </div>
      )}
      {children}
    </div>
  );
}
