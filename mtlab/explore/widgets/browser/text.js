// An explorer's heading and footer.

function title({ model, el }) {
  el.classList.add("mtlab-title");
  watch(model, ["text"], () => (el.textContent = model.get("text")));
  model.send({ views: 1 });
  return () => model.send({ views: -1 });
}

function footer({ model, el }) {
  el.classList.add("mtlab-footer");
  const warning = Object.assign(add(el, "div", "mtlab-warning mtlab-error"), { role: "alert" });
  watch(model, ["warning"], () => (warning.textContent = model.get("warning")));
  const line = Object.assign(add(el, "div", "mtlab-status"), { role: "status" });
  const fold = add(el, "details");
  addControl(fold, "summary", "", "Repeat this result");
  fold.open = model.get("unfolded");
  fold.ontoggle = () => send(model, fold.open, "unfolded");
  for (const name of ["command", "code"]) {
    const block = add(fold, "div", "mtlab-code");
    const text = addControl(block, "pre");
    const copy = addButton(block, "Copy", () => navigator.clipboard.writeText(model.get(name)));
    copy.ariaLabel = `Copy the ${name}`;
    watch(model, [name], () => {
      text.textContent = model.get(name);
      block.hidden = !model.get(name);
    });
  }
  watch(model, ["status", "error", "busy"], () => {
    assignChanged(line, { textContent: model.get("error") || model.get("status") });
    line.classList.toggle("mtlab-error", Boolean(model.get("error")));
    line.classList.toggle("mtlab-busy", model.get("busy"));
  });
}

export default byKind({ title, footer });
