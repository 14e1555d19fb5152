// Helpers that views.py puts before each of the other scripts.

function add(parent, tag, className = "", text = "") {
  const child = Object.assign(document.createElement(tag), { className, textContent: text });
  return parent.appendChild(child);
}

// JupyterLab takes the keys of any focused element that does not itself carry this attribute.
function addControl(...args) {
  const control = add(...args);
  control.dataset.lmSuppressShortcuts = true;
  return control;
}

function addButton(parent, text, onclick) {
  return Object.assign(addControl(parent, "button", "jupyter-button", text), { onclick });
}

// Even the same value would have the browser style and lay out the element again.
function assignChanged(element, values) {
  for (const [name, value] of Object.entries(values)) {
    if (String(element[name]) !== String(value)) element[name] = value;
  }
}

function watch(model, names, update) {
  for (const name of names) model.on(`change:${name}`, update);
  update();
}

// While the kernel works on one value, the model keeps only the newest of those that follow.
function send(model, value, name = "value") {
  model.set(name, value);
  model.save_changes();
}

function byKind(views) {
  return { render: (context) => views[context.model.get("kind")](context) };
}
