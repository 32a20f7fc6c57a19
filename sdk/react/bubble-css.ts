/** What shows before the panel has loaded. An app themes the chat by setting the `--sc-*` properties on any ancestor. */
export const bubbleCss = `
.sc-root {
  --_accent: var(--sc-accent, light-dark(#1f2430, #e9ebf0));
  --_on-accent: var(--sc-on-accent, light-dark(#fff, #16181d));
  --_background: var(--sc-background, light-dark(#fff, #1a1c21));
  --_text: var(--sc-text, light-dark(#1b1e25, #eceef2));
  --_danger: var(--sc-danger, light-dark(#b42318, #ff9d94));
  --_success: var(--sc-success, light-dark(#16794a, #6bd49c));
  --_muted: color-mix(in srgb, var(--_text) 66%, var(--_background));
  --_line: color-mix(in srgb, var(--_text) 14%, var(--_background));
  --_fill: color-mix(in srgb, var(--_text) 5%, var(--_background));
  --_radius: var(--sc-radius, 12px);
  color-scheme: var(--sc-color-scheme);
  color: var(--_text);
  font: var(--sc-font-size, 14px)/1.5 var(--sc-font, system-ui, sans-serif);
  letter-spacing: normal; text-align: start; text-transform: none; white-space: normal;
}
.sc-icon {
  flex: none; width: 18px; height: 18px;
  fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round;
}
.sc-bubble, .sc-panel, .sc-trouble[data-floating] {
  position: fixed; inset-inline: var(--sc-inset-inline, auto var(--sc-inset, 20px));
  box-shadow: 0 2px 6px #0001, 0 12px 40px #0003;
}
.sc-bubble {
  bottom: 20px; display: grid; place-items: center; width: 52px; height: 52px; padding: 0; border: 0; border-radius: 50%;
  background: var(--_accent); color: var(--_on-accent); cursor: pointer;
}
.sc-bubble .sc-icon { width: 24px; height: 24px }
.sc-bubble[data-unread]::after {
  content: attr(data-unread); position: absolute; top: -4px; inset-inline-end: -4px; box-sizing: border-box; min-width: 22px;
  padding: 0 5px; border: 2px solid var(--_background); border-radius: 11px; background: var(--sc-unread, #d92d20); color: #fff;
  font-size: 12px; font-weight: 600; line-height: 18px; text-align: center;
}
.sc-button {
  padding: 7px 14px; border: 1px solid var(--_line); border-radius: calc(var(--_radius) * .7);
  background: none; color: inherit; font: inherit; font-weight: 500; cursor: pointer;
}
:is(.sc-button, .sc-bubble):focus-visible { outline: 2px solid var(--_accent); outline-offset: 2px }
.sc-buttons { display: flex; gap: 8px }
.sc-bubble[aria-busy=true] { opacity: .6; cursor: progress }
.sc-trouble { display: grid; gap: 8px; padding: 12px; border: 1px solid var(--_line); border-radius: var(--_radius); background: var(--_background) }
.sc-trouble[data-floating] { bottom: 84px; max-width: 280px }
`;

/** SVG paths, in a box of 24 by 24. */
export const bubbleIcons = { chat: "M4 20l1.2-4.2A8 8 0 1 1 8.2 18.8z", chevron: "M6 9l6 6 6-6" };
