// The browser's side of controls.py.

function slider({ model, el }) {
  el.classList.add("mtlab-slider");
  const get = (name) => model.get(name);
  const head = add(el, "div");
  const foot = add(el, "div");
  const input = (parent, type) =>
    Object.assign(addControl(parent, "input"), { type, ariaLabel: get("label") });
  add(head, "span", "mtlab-label", get("label"));
  const box = Object.assign(input(head, "number"), { step: "any" });
  const player = get("interval") ? makePlayer(model, el, foot) : null;
  const range = input(foot, "range");
  const auto = Object.assign(add(foot, "label"), { hidden: !get("automatic") });
  const tick = Object.assign(input(auto, "checkbox"), { ariaLabel: `${get("label")}: automatic` });
  auto.append("auto");

  const place = (value) => (get("logarithmic") ? Math.log10(value) : value);
  const atHandle = () => (get("logarithmic") ? +(10 ** range.value).toPrecision(4) : +range.value);
  range.oninput = () => (player?.stop(), send(model, atHandle()));
  tick.onchange = () => send(model, tick.checked ? null : (get("suggested") ?? atHandle()));

  // The box may show a rounded value, so only what was typed into it is ever sent.
  let isTyping = false;
  box.oninput = () => (isTyping = true);
  box.onchange = () => {
    const typed = isTyping && Number.isFinite(box.valueAsNumber);
    isTyping = false;
    if (typed) send(model, box.valueAsNumber);
    else update();
  };
  box.addEventListener("keydown", ({ key }) => key === "Enter" && box.onchange());

  let [low, high] = [Infinity, -Infinity]; // what has been shown, so that the ends never creep back
  function update() {
    const value = get("value") ?? get("suggested");
    const at = Number.isFinite(place(value ?? NaN)) ? value : get("low");
    if (player) [low, high] = [get("low"), get("high")];
    else [low, high] = [Math.min(low, get("low"), at), Math.max(high, get("high"), at)];
    assignChanged(range, { min: place(low), max: place(high), step: get("step"), value: place(at) });
    if (!isTyping && box.valueAsNumber !== value) box.value = value === null ? "" : brief(value);
    box.style.width = `${Math.max(box.value.length, 4) + 1}ch`;
    tick.checked = get("value") === null;
    el.classList.toggle("mtlab-automatic", tick.checked);
  }
  model.on("change:high", () => ([low, high] = [Infinity, -Infinity]));
  watch(model, ["value", "suggested", "low", "high", "step"], update);
  return player?.remove;
}

function brief(value) {
  return String(value).length <= 8 ? value : +value.toPrecision(Math.abs(value) < 1000 ? 3 : 6);
}

function makePlayer(model, el, parent) {
  let timer = null;
  const atEnd = () => model.get("value") >= model.get("high");
  const step = () => (atEnd() ? stop() : send(model, model.get("value") + 1));
  const button = addButton(parent, "", () => {
    if (timer !== null) return stop();
    if (atEnd()) send(model, model.get("low"));
    timer = setInterval(step, model.get("interval"));
    Object.assign(button, { textContent: "❚❚", ariaLabel: "Pause" });
  });
  function stop() {
    timer = clearInterval(timer) ?? null;
    Object.assign(button, { textContent: "▶", ariaLabel: "Play" });
  }
  const onDrawing = ({ target }) => el.closest(".mtlab-explorer")?.contains(target) && stop();
  document.addEventListener("mtlab-drawing", onDrawing);
  stop();
  return { stop, remove: () => (stop(), document.removeEventListener("mtlab-drawing", onDrawing)) };
}

function choice({ model, el }) {
  el.classList.add("mtlab-choice");
  add(el, "div", "mtlab-label", model.get("label"));
  const group = Object.assign(add(el, "div"), { role: "group", ariaLabel: model.get("label") });
  group.onkeydown = (event) => {
    const way = { ArrowLeft: "previousSibling", ArrowRight: "nextSibling" }[event.key];
    event.target[way]?.focus();
    event.target[way]?.click();
  };
  watch(model, ["options", "colours", "value"], () => {
    // Buttons are reused, so that the one in focus keeps it.
    const options = model.get("options");
    while (group.children.length > options.length) group.lastChild.remove();
    options.forEach((option, k) => {
      const button = group.children[k] ?? addButton(group, "");
      Object.assign(button, { textContent: option ?? "none", onclick: () => send(model, option) });
      button.ariaPressed = option === model.get("value");
      button.classList.toggle("mtlab-swatch", k < model.get("colours").length);
      button.style.setProperty("--swatch", model.get("colours")[k] ?? "");
    });
  });
}

function toggle({ model, el }) {
  const label = add(el, "label", "mtlab-switch");
  const tick = Object.assign(addControl(label, "input"), { type: "checkbox" });
  label.append(model.get("label"));
  tick.onchange = () => send(model, tick.checked);
  watch(model, ["value"], () => (tick.checked = model.get("value")));
}

function button({ model, el }) {
  el.classList.add("mtlab-button");
  const control = addButton(el, model.get("label"), () => model.send({}));
  // A disabled button would drop the keyboard's focus.
  watch(model, ["disabled"], () => (control.ariaDisabled = model.get("disabled")));
  const onKey = (event) => {
    const keys = (event.shiftKey ? "Shift+" : "") + event.key.toUpperCase();
    const isTyping = event.target.matches("[type=text], [type=number]");
    if ((event.ctrlKey || event.metaKey) && keys === model.get("shortcut") && !isTyping) {
      if (!el.closest(".mtlab-explorer")?.contains(event.target)) return;
      event.preventDefault();
      control.click();
    }
  };
  if (!model.get("shortcut")) return;
  control.title = `Ctrl+${model.get("shortcut")}`;
  document.addEventListener("keydown", onKey, true);
  return () => document.removeEventListener("keydown", onKey, true);
}

function picker({ model, el }) {
  el.classList.add("mtlab-picker");
  const label = add(el, "span", "", model.get("label"));
  const list = Object.assign(addControl(el, "select"), { ariaLabel: label.textContent });
  addButton(el, model.get("verb"), () => list.value && model.send({ picked: list.value }));
  list.onfocus = list.onpointerenter = () => model.send({});
  watch(model, ["options"], () => {
    const before = list.value || null;
    list.replaceChildren(...model.get("options").map(([key, text]) => new Option(text, key)));
    el.classList.toggle("mtlab-empty", !list.length);
    const prompt = list.length ? model.get("prompt") : "none found";
    if (prompt) list.prepend(new Option(prompt, ""));
    list.selectedIndex = Math.max([...list.options].findIndex(({ value }) => value === before), 0);
  });
}

function entry({ model, el }) {
  el.classList.add("mtlab-entry");
  const box = Object.assign(addControl(el, "input"), { type: "text", spellcheck: false });
  box.ariaLabel = box.title = model.get("label");
  const submit = () => (send(model, box.value), model.send({ text: box.value }));
  addButton(el, model.get("verb"), submit);
  box.addEventListener("keydown", ({ key }) => key === "Enter" && submit());
  watch(model, ["value"], () => (box.value = model.get("value")));
}

export default byKind({ slider, choice, switch: toggle, button, picker, entry });
