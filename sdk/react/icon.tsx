import type { ReactNode } from "react";
import { bubbleIcons } from "./bubble-css.js";

const paths = {
  ...bubbleIcons,
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M8.5 7h7Q17 7 17 8.5v7q0 1.5-1.5 1.5h-7Q7 17 7 15.5v-7Q7 7 8.5 7z",
  check: "M5 13l4 4L19 7",
  alert: "M12 8v5m0 3v0M12 3a9 9 0 1 0 .01 0",
  spinner: "M12 4a8 8 0 1 0 8 8",
  again: "M20 4v5h-5M19.4 9A8 8 0 1 0 20 13",
  attach: "M20 11l-8 8a5 5 0 0 1-7-7l8-8a3.3 3.3 0 0 1 4.7 4.7l-8 8a1.6 1.6 0 0 1-2.3-2.3L14.5 7.3",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  copy: "M11.5 9h6a2.5 2.5 0 0 1 2.5 2.5v6a2.5 2.5 0 0 1-2.5 2.5h-6A2.5 2.5 0 0 1 9 17.5v-6A2.5 2.5 0 0 1 11.5 9zM5.5 14.8A2.5 2.5 0 0 1 4 12.5v-6A2.5 2.5 0 0 1 6.5 4h6a2.5 2.5 0 0 1 2.3 1.5",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
  file: "M6 3h8l5 5v13H6zM13 3v6h6",
  search: "M20 20l-4.5-4.5M10.5 4a6.5 6.5 0 1 0 .01 0",
  shield: "M12 3l7 3v5q0 7-7 10-7-3-7-10V6z",
  steps: "M4 7l1.5 1.5L8 6M4 16l1.5 1.5L8 15M12 7.5h8M12 16.5h8",
  clock: "M12 7v5l3 2M12 3a9 9 0 1 0 .01 0",
  history: "M4 4.5V9h4.5M4.4 9A8.2 8.2 0 1 1 4 13.5M12 8v4.5l3 1.5",
  compose:
    "M11 4H8a4 4 0 0 0-4 4v8a4 4 0 0 0 4 4h8a4 4 0 0 0 4-4v-3M9.5 14.5l.7-3.2 7.3-7.3a1.77 1.77 0 0 1 2.5 2.5l-7.3 7.3z",
  columns: "M7 4.5h10a4 4 0 0 1 4 4v7a4 4 0 0 1-4 4H7a4 4 0 0 1-4-4v-7a4 4 0 0 1 4-4zM9.5 4.5v15",
  thumb: "M8 11l4-8q3 1 2 4l-.5 2H19q2 .5 1.5 3L19 18q-.6 2-3 2H8zM8 11H3.5v9H8",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="sc-icon" data-icon={name} viewBox="0 0 24 24" width="18" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
