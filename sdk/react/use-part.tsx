import { type ComponentType, createContext, useContext, useMemo } from "react";
import { Boundary } from "./boundary.js";
import type { ChatComponents } from "./parts.js";
import { ComponentsContext } from "./provider.js";

type PartName = Exclude<keyof ChatComponents, "fences">;
type Part<Name extends PartName> = Exclude<ChatComponents[Name], undefined>;

/** The app's own part, or else the built-in one, which also shows if the app's throws. Null if it is left out. */
export function usePart<Name extends PartName>(name: Name, builtIn: NonNullable<Part<Name>>): Part<Name> {
  const own = useContext(ComponentsContext)[name];
  return useMemo(() => {
    if (own === null && optional.includes(name)) return null;
    return own ? withFallback(own as ComponentType, builtIn as ComponentType) : builtIn;
  }, [name, own, builtIn]) as Part<Name>;
}

const optional: PartName[] = ["ThreadList", "Form", "AnswerActions", "CodeBlock", "JumpToEnd"];

function withFallback(Own: ComponentType, BuiltIn: ComponentType): ComponentType {
  return (props) => (
    <Boundary inputs={Object.values(props)} fallback={<BuiltIn {...props} />}>
      <Own {...props} />
    </Boundary>
  );
}

/** True inside `<ChatMessages readOnly>`. */
export const ReadOnlyContext = createContext(false);
/** True while a person is awaited or has the conversation, whose earlier turns cannot then be changed. */
export const HandedOffContext = createContext(false);
