// One scripted policy for each kind of task. They show what the tools can do, and say nothing of what a model would.

const quoted = /"(.*?)"/;
const anything = /^/;
const months = "January February March April May June July August September October November December".split(" ");

const clickQuoted = (view) => view.click(view.asked(quoted)[0]);
const lineAfterTask = (view) => view.text.split("\n")[1];

async function answer(view, value, field = view.all("textbox").at(-1)) {
  await view.fill(field, value);
  await view.submit();
}

async function tickListed(view) {
  const [list] = view.asked(/Select (.*) and click/);
  for (const name of list === "nothing" ? [] : list.split(", ")) await view.fill(name, true);
  await view.submit();
}

/** Opens one tab or section after another, until the link shows. */
async function searchTabs(view) {
  const [link] = view.asked(quoted);
  for (const { name } of view.all("tab")) if (!view.find(link)) await view.click(name);
  await view.click(link);
}

async function pickDate(view, date) {
  const [month, day, year] = date.split("/").map(Number);
  await view.click("#datepicker");
  for (;;) {
    const [, name, shownYear] = view.text.match(new RegExp(`(${months.join("|")})\\s(\\d{4})`));
    const gap = (year - shownYear) * 12 + month - 1 - months.indexOf(name);
    if (gap === 0) return view.click(String(day));
    await view.click(gap > 0 ? "Next" : "Prev");
  }
}

async function complete(view, field, typed, isWanted) {
  await view.fill(field, typed);
  // The list opens after a delay.
  for (let reads = 0; reads < 50 && !view.all("clickable").some(isWanted); reads++) await view.read();
  await view.click(view.all("clickable").find(isWanted));
}

/** Each offer's button, with its price and the minutes of the duration above it. */
function bestOffer(view) {
  const offers = [...view.text.matchAll(/(\d+)h (\d+)m[\s\S]*?\[(\w+) button Book.*?\$(\d+)/g)];
  const [word] = view.asked(/(shortest|longest|cheapest|most expensive)/);
  const measure = ([, hours, minutes, , price]) =>
    /est$/.test(word) && word !== "cheapest" ? hours * 60 + +minutes : +price;
  offers.sort((a, b) => measure(a) - measure(b));
  const [, , , ref] = offers.at(/shortest|cheapest/.test(word) ? 0 : -1);
  return view.controls.find((control) => control.ref === ref);
}

async function fillByLabels(view) {
  const [genre, director, year] = view.asked(/for (.*) movies directed by (.*) from year (\d+)/);
  // In some layouts a label is below its field.
  const labels = [...view.text.slice(view.text.indexOf("\n")).matchAll(/genre|director|year|date/gi)];
  const words = [...new Set(labels.map(([word]) => word.toLowerCase().replace("date", "year")))];
  for (const [index, word] of words.entries())
    await view.fill(view.all("textbox")[index], { genre, director, year }[word]);
  await view.click(view.controls.at(-1));
}

function clickEmailIcon(view) {
  const [sender, icon] = view.asked(/email by (\w+).* (trash|star) icon/);
  return view.click(view.find(`.${icon}`, `clickable ${sender} `));
}

async function actOnPosts(view) {
  const [action, count, user] = view.asked(/"(.*)" button on (\w+) posts? by (@\w+)/);
  const posts = () => [...view.text.matchAll(new RegExp(` ${user}\n[\\s\\S]*?\\[(\\w+) clickable \\.${action}`, "gi"))];
  for (const index of [...posts().keys()].slice(0, Number(count) || undefined)) {
    await view.click({ ref: posts()[index][1], states: [] });
  }
  await view.submit();
}

function cellBeside(view, label) {
  const row = view.text.split("\n").find((line) => line.startsWith(`${label} | `));
  return row.slice(label.length + 3);
}

export const policies = {
  "book-flight": async (view) => {
    const [from, to, date] = view.asked(/from: (.*) to: (.*) on ([\d/]+)/);
    for (const [field, place] of Object.entries({ "From:": from, "To:": to })) {
      await complete(view, field, place, ({ name }) => name.includes(place));
    }
    await pickDate(view, date);
    await view.click("Search");
    await view.click(bestOffer(view));
  },
  "buy-ticket": (view) => view.click(bestOffer(view)),
  "choose-date": async (view) => {
    await pickDate(view, view.asked(/([\d/]{10})/)[0]);
    await view.submit();
  },
  "choose-list": (view) => answer(view, view.asked(/Select (.*) from/)[0], view.all("combobox")[0]),
  "click-button": clickQuoted,
  "click-button-sequence": async (view) => {
    for (const name of view.asked(/button (\w+), then click button (\w+)/)) await view.click(name);
  },
  "click-checkboxes": tickListed,
  "click-collapsible": async (view) => {
    await view.click(view.all("tab")[0]);
    await view.click(view.all("button").at(-1));
  },
  "click-collapsible-2": searchTabs,
  "click-dialog": (view) => view.click("Close"),
  "click-dialog-2": (view) => view.click(view.asked(quoted)[0].replace(/^x$/, "Close")),
  "click-link": clickQuoted,
  "click-option": tickListed,
  "click-scroll-list": (view) =>
    answer(view, view.asked(/Select (.*) from/)[0].replaceAll(", ", "\n"), view.all("listbox")[0]),
  "click-tab": (view) => view.click(view.asked(/on (.*)\./)[0]),
  "click-tab-2": searchTabs,
  "copy-paste": (view) => answer(view, view.find("#to-copy").value, "#answer-input"),
  "copy-paste-2": (view) => answer(view, view.all("textbox")[view.asked(/(\d)\w\w text/)[0] - 1].value),
  "email-inbox-delete": clickEmailIcon,
  "email-inbox-important": clickEmailIcon,
  "enter-date": (view) => {
    const [month, day, year] = view.asked(/(\d+)\/(\d+)\/(\d+)/);
    return answer(view, `${year}-${month}-${day}`, view.all("date")[0]);
  },
  "enter-text": (view) => answer(view, view.asked(quoted)[0]),
  "enter-time": (view) => {
    const [hour, minute, half] = view.asked(/(\d+):(\d+) (\w+)/);
    const hours = String((hour % 12) + (half === "PM" ? 12 : 0)).padStart(2, "0");
    return answer(view, `${hours}:${minute}`, view.all("time")[0]);
  },
  "find-greatest": async (view) => {
    // A card that is face up is only its number, and the card before it has turned over again.
    const cards = () => lineAfterTask(view).match(/\[.*?\]|\d+/g);
    const turn = (index) => view.click({ ref: cards()[index].slice(1).split(" ")[0], states: [] });
    const numbers = [];
    for (const index of cards().keys()) {
      await turn(index);
      numbers.push(Number(cards()[index]));
    }
    const best = numbers.indexOf(Math.max(...numbers));
    if (best < numbers.length - 1) await turn(best);
    await view.submit();
  },
  "find-word": (view) => {
    const [place] = view.asked(/the (\d+|last)\w* word/);
    return answer(
      view,
      lineAfterTask(view)
        .split(" ")
        .at(place - 1 || (place === "last" ? -1 : 0))
        .replace(/\W/g, ""),
    );
  },
  "focus-text-2": (view) => view.click(view.all("textbox")[view.asked(/(\d)/)[0] - 1]),
  "form-sequence-2": async (view) => {
    const [radio, number, box] = view.asked(/(\d)\w\w radio.*"(.*)".* (\d)\w\w text/);
    await view.click(view.all("radio")[radio - 1]);
    await answer(view, number, view.all("textbox")[box - 1]);
  },
  "form-sequence-3": async (view) => {
    const [option, button] = view.asked(/Choose (.*) from.*"(.*)"/);
    await view.click(view.all("clickable")[0]);
    await view.click(view.controls.findLast(({ name }) => name === option));
    await view.click(button);
  },
  "guess-number": async (view) => {
    for (let guess = 0; guess <= 9 && !view.find("START"); guess++)
      await answer(view, guess, view.all("spinbutton")[0]);
  },
  "multi-layouts": fillByLabels,
  "multi-orderings": fillByLabels,
  "navigate-tree": async (view) => {
    const [name] = view.asked(quoted);
    const opened = new Set();
    while (!view.find(name)) {
      const folder = view.controls.find((each) => /expandable/.test(each.name) && !opened.has(each.ref));
      opened.add(folder?.ref);
      await view.click(folder);
    }
    await view.click(name);
  },
  "odd-or-even": async (view) => {
    for (const [index, [, number]] of [...view.text.matchAll(/^(-?\d+)$/gm)].entries()) {
      await view.click(view.all("button")[index * 2 + (number % 2 === 0 ? 1 : 0)]);
    }
    await view.submit();
  },
  "phone-book": async (view) => {
    const [person, detail] = view.asked(/Find (\w+) .* their (\w+)/);
    while (!view.text.includes(`# ${person}\n`)) await view.click(">");
    await view.click(view.find(anything, `\n${detail[0].toUpperCase()}${detail.slice(1)}:`));
  },
  "read-table": (view) => answer(view, cellBeside(view, view.asked(/value of (.*) into/)[0])),
  "read-table-2": async (view) => {
    for (const [index, [, label]] of [...view.text.matchAll(/^(.*):$/gm)].entries()) {
      await view.fill(view.all("textbox")[index], cellBeside(view, label));
    }
    await view.submit();
  },
  "scroll-text": (view) => {
    const words = view.all("textbox")[0].value.match(/\w+/g);
    return answer(view, words.at(view.asked(/(last)/)[0] ? -1 : 0));
  },
  "search-engine": async (view) => {
    const [query, place] = view.asked(/enter "(.*?)".* (\d+)\w\w search/);
    await view.fill(view.all("textbox")[0], query);
    await view.click("Search");
    if (place > 3) await view.click(String(Math.ceil(place / 3)));
    await view.click(view.all("link")[(place - 1) % 3]);
  },
  "simple-arithmetic": (view) => {
    const [a, sign, b] = lineAfterTask(view).split(" ");
    return answer(view, { "+": +a + +b, "-": a - b, x: a * b }[sign]);
  },
  "social-media": async (view) => {
    const [user, action] = view.asked(/user (@\w+), click on the "(.*)" button/);
    const icon = view.find(`.${action.toLowerCase()}`, ` ${user} `);
    if (icon) return view.click(icon);
    await view.click(view.find(".more", ` ${user} `));
    await view.click(view.all("clickable").findLast(({ name }) => name.startsWith(action)));
  },
  "social-media-all": actOnPosts,
  "social-media-some": actOnPosts,
  "text-transform": (view) => answer(view, lineAfterTask(view).replaceAll(" ", "")),
  "unicode-test": clickQuoted,
  "use-autocomplete": async (view) => {
    const [start, end = ""] = view.asked(/starts with "(.*?)"(?: and ends with "(.*)")?/);
    await complete(view, "Tags:", start, ({ name }) => name.startsWith(start) && name.endsWith(end));
    await view.submit();
  },
  "use-spinner": (view) => answer(view, view.asked(/Select (\S+)/)[0], view.all("spinbutton")[0]),
};
