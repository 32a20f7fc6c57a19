/** The composer's menus and slots, and mentions wherever they are shown. */
export const composerCss = `
.sc-slot { display: flex; flex-wrap: wrap; align-items: center; align-self: center; gap: 4px; min-width: 0 }
.sc-slot > .sc-button, .sc-compose > .sc-slot ::slotted(button:not([class])) { padding: 5px 12px; font-size: .87em }
.sc-slot[data-side=end] { margin-inline-start: auto }
.sc-compose > .sc-slot[data-side=end] ~ .sc-round { margin-inline-start: 0 }
.sc-mention { font-weight: 600 }
.sc-chosen { display: flex; flex-wrap: wrap; order: -2; gap: 4px; width: 100%; max-height: 20dvh; padding: 3px; overflow: auto }
.sc-chosen > .sc-mention { display: flex; align-items: center; max-width: 100%; padding-inline-start: 10px; border-radius: var(--_radius); background: var(--_tint); font-size: .9em; font-weight: 500 }
.sc-chosen .sc-round { flex: none; width: 26px; height: 26px }
.sc-chosen .sc-icon { width: 14px; height: 14px }
.sc-anchor { position: relative }
.sc-menu {
  position: absolute; z-index: 2; inset: auto 0 6px; overflow: hidden;
  border: 1px solid var(--_line); border-radius: var(--_radius); background: var(--_background); box-shadow: 0 4px 16px #0002;
}
.sc-matches { max-height: min(232px, 35dvh); padding: 4px; overflow: auto; overscroll-behavior: contain; scrollbar-width: thin }
.sc-match { display: flex; align-items: baseline; gap: 8px; padding: 7px 10px; border-radius: calc(var(--_radius) * .7); cursor: pointer }
.sc-match:hover { background: var(--_fill) }
.sc-match[aria-selected=true] { background: var(--_tint); outline: 1px solid var(--_muted); outline-offset: -1px }
.sc-chosen .sc-line, .sc-match > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.sc-match > .sc-meta { flex: 1; text-align: end }
.sc-menu > .sc-meta { padding: 11px 14px }
.sc-announce { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }
@media (pointer: coarse) { .sc-match { padding-block: 11px } }
`;
