/** What shows before the panel has loaded. An app themes the chat by setting the `--sc-*` properties on any ancestor. */
export const bubbleCss = `
.sc-root, :where(.sc-button, .sc-round, .sc-markdown):not(.sc-root *) {
  --_accent: var(--sc-accent, light-dark(#18181b, #f2f2f3));
  --_on-accent: var(--sc-on-accent, light-dark(#fff, #18181b));
  --_background: var(--sc-background, light-dark(#fff, #1c1c1f));
  --_text: var(--sc-text, light-dark(#18181b, #f2f2f3));
  --_danger: var(--sc-danger, light-dark(#b42318, #ff9d94));
  --_success: var(--sc-success, light-dark(#16794a, #6bd49c));
  --_muted: color-mix(in srgb, var(--_text) 66%, var(--_background));
  --_line: color-mix(in srgb, var(--_text) 12%, var(--_background));
  --_fill: color-mix(in srgb, var(--_text) 5%, var(--_background));
  --_tint: color-mix(in srgb, var(--_text) 7%, transparent);
  --_radius: var(--sc-radius, 12px);
  color-scheme: var(--sc-color-scheme);
}
.sc-root {
  color: var(--_text);
  font: var(--sc-font-size, var(--_size, 15px))/1.5 var(--sc-font, system-ui, sans-serif);
  letter-spacing: normal; text-align: start; text-transform: none; white-space: normal; -webkit-font-smoothing: antialiased;
}
.sc-icon {
  flex: none; width: 18px; height: 18px;
  fill: none; stroke: currentColor; stroke-width: 1.75; stroke-linecap: round; stroke-linejoin: round;
}
.sc-bubble, .sc-panel, .sc-trouble[data-floating] {
  position: fixed; inset-inline: var(--sc-inset-inline, auto var(--sc-inset, 20px));
  box-shadow: 0 2px 6px #0000000f, 0 16px 48px #00000029;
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
.sc-button, .sc-slot ::slotted(button:not([class])) {
  padding: 7px 16px; border: 1px solid color-mix(in srgb, var(--_text) 16%, transparent); border-radius: calc(var(--_radius) * 1.6);
  background: none; color: inherit; font: inherit; font-size: .94em; font-weight: 500; cursor: pointer;
}
.sc-button > svg { width: 1.15em; height: 1.15em; margin-inline-end: .4em; vertical-align: -.2em }
.sc-round {
  display: inline-grid; flex: none; place-items: center; width: 34px; height: 34px; padding: 0; border: 0; border-radius: 50%;
  background: none; color: var(--_muted); font: inherit; vertical-align: middle; cursor: pointer;
}
.sc-round > :is(svg, img) { width: 18px; height: 18px }
.sc-button, .sc-round, .sc-bubble { transition: background-color .12s, opacity .12s }
@media (hover: hover) { :is(.sc-button, .sc-round):where(:hover:not(:disabled)) { background: var(--_tint) } }
:is(.sc-button, .sc-round)[data-primary] { border-color: transparent; background: var(--_accent); color: var(--_on-accent) }
:is(.sc-button, .sc-round)[data-primary]:hover:enabled { background: color-mix(in srgb, var(--_accent) 88%, var(--_text)) }
:is(.sc-button, .sc-round):disabled { opacity: .4; cursor: default }
:is(.sc-button, .sc-round, .sc-bubble):focus-visible { outline: 2px solid var(--_accent); outline-offset: 2px }
.sc-buttons { display: flex; gap: 8px }
.sc-bubble[aria-busy=true] { opacity: .6; cursor: progress }
.sc-trouble { display: grid; gap: 8px; padding: 12px; border: 1px solid var(--_line); border-radius: var(--_radius); background: var(--_background) }
.sc-trouble[data-floating] { bottom: 84px; max-width: 280px }
`;

/** SVG paths, in a box of 24 by 24. */
export const bubbleIcons = { chat: "M4 20l1.2-4.2A8 8 0 1 1 8.2 18.8z", chevron: "M6 9l6 6 6-6" };
