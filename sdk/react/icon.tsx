import type { ReactNode } from "react";

const paths = {
  chat: "M4 20l1.2-4.2A8 8 0 1 1 8.2 18.8z",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  chevron: "M6 9l6 6 6-6",
  check: "M5 13l4 4L19 7",
  alert: "M12 8v5m0 3v0M12 3a9 9 0 1 0 .01 0",
  spinner: "M12 4a8 8 0 1 0 8 8",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="sc-icon" data-icon={name} viewBox="0 0 24 24" width="18" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
