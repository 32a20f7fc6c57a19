import { Component, type ReactNode, Suspense } from "react";

interface BoundaryProps {
  /** What the children are drawn from. When one of these changes, they get another try. */
  inputs: readonly unknown[];
  fallback: ReactNode;
  children: ReactNode;
}

interface BoundaryState {
  failed: boolean;
  inputs: readonly unknown[];
}

/** Keeps a component that throws or suspends from taking down the chat, or the app. */
export class Boundary extends Component<BoundaryProps, BoundaryState> {
  state: BoundaryState = { failed: false, inputs: [] };

  static getDerivedStateFromError(): Partial<BoundaryState> {
    return { failed: true };
  }

  static getDerivedStateFromProps({ inputs }: BoundaryProps, state: BoundaryState): BoundaryState | null {
    return inputs.some((input, index) => !Object.is(input, state.inputs[index])) ? { failed: false, inputs } : null;
  }

  render(): ReactNode {
    return this.state.failed ? this.props.fallback : <Suspense>{this.props.children}</Suspense>;
  }
}
