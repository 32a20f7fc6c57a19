/** Long enough to press Stop in, and with most of what Markdown can do. */
export const careGuide = `## Caring for your boots

Good boots ask for little: **keep them clean, dry them slowly, and feed the leather** before it looks thirsty.

### After a wet walk

1. Knock off the mud, and brush the welt where grit collects.
2. Take out the laces and the insoles.
3. Stuff the boots with paper, and change it after an hour.
4. Let them dry at room temperature, *never* on a radiator.

### What to use

| Material | Treatment | Every |
| --- | --- | --: |
| Waxed leather | Dubbin | 4 weeks |
| Calfskin | Cream, then polish | 6 weeks |
| Suede | Brush and spray | 8 weeks |
| Rubber | Soap and water | 12 weeks |

### Between seasons

- Store them upright, away from sunlight.
  - Cedar trees hold the shape and draw out damp.
  - Tall boots stand better with a rolled magazine inside.
- Look at the heels. Once the top layer is worn through, it is time for a cobbler.

> A day of rest between wears does more for leather than anything in a tin.

Look after them this way, and they will outlast several soles.`;

export const careSources = [
  { title: "Dubbin", url: "https://en.wikipedia.org/wiki/Dubbin" },
  { title: "Welt's workshop notes" },
];
