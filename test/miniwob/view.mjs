// All that a policy has: the text of `page.read`, and the other tools.

const tag = /\[(\w+) (\w+)((?::\w+)*)(?: (.*?))??(?:=(".*?")(?: of (".*?"))?)?\]/g;

function controlsIn(text) {
  return [...text.matchAll(tag)].map(({ 1: ref, 2: role, 3: states, 4: name = "", 5: value = '""', index }) => ({
    ...{ ref, role, name, index },
    states: states.split(":"),
    value: JSON.parse(value),
  }));
}

/** `call` makes one tool call, and gives its result. The view is read again after each action. */
export async function openView(call) {
  const view = {
    text: "",
    controls: [],
    async read() {
      view.text = (await call("page.read", {})).untrustedText;
      view.controls = controlsIn(view.text);
    },
    /** The groups of a pattern, in the task's first line. */
    asked: (pattern) => task.match(pattern)?.slice(1) ?? [],
    all: (role) => view.controls.filter((control) => control.role === role),
    /** The first control with this name, or with a name that matches, after the first mention of `after` below the task. */
    find(name, after = "") {
      const start = view.text.indexOf(after, task.length);
      const matches = (control) => (name.test ? name.test(control.name) : control.name === name);
      return start < 0 ? undefined : view.controls.find((control) => control.index >= start && matches(control));
    },
    click: (target) => act("page.click", target, {}),
    fill: (target, value) => act("page.fill", target, { value: String(value) }),
    submit: () => view.click(/^submit$/i),
  };

  async function act(tool, target, input) {
    const control = target?.ref ? target : target && view.find(target);
    if (!control) throw new Error(`The outline has no ${target ?? "such control"}:\n${view.text}`);
    await call(tool, { ref: control.ref, ...input, ...(control.states.includes("submits") && { submit: true }) });
    await view.read();
  }

  await view.read();
  const [task] = view.text.split("\n");
  return view;
}
