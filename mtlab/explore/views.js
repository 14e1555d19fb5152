// The browser's side of views.py and controls.py.

const BRUSH = 0.03; // the brush's width as a share of the longer side, as in marks.py
const SMALL_SIDE = 320; // as in raster.py

function add(parent, tag, className = "", text = "") {
  const child = Object.assign(document.createElement(tag), { className, textContent: text });
  return parent.appendChild(child);
}

function watch(model, names, update) {
  for (const name of names) model.on(`change:${name}`, update);
  update();
}

function title({ model, el }) {
  add(el, "div", "mtlab-title", model.get("text"));
}

function picture({ model, el }) {
  el.classList.add("mtlab-panel");
  const caption = add(el, "div", "mtlab-caption");
  const frame = add(el, "div", "mtlab-frame");
  const canvas = add(frame, "canvas", "mtlab-image");
  const sketch = add(frame, "canvas", "mtlab-sketch");
  canvas.setAttribute("role", "img");
  let asked = 0;
  let shown = 0;
  let decoding = Promise.resolve();

  async function paint(image, turn) {
    const bitmap = await createImageBitmap(new Blob([image]));
    if (turn > shown) {
      shown = turn;
      if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
        for (const each of [canvas, sketch]) {
          Object.assign(each, { width: bitmap.width, height: bitmap.height });
        }
        const magnified = Math.max(bitmap.width, bitmap.height) < SMALL_SIDE;
        canvas.style.imageRendering = magnified ? "pixelated" : "";
        frame.style.setProperty("--aspect", bitmap.width / bitmap.height);
      }
      canvas.getContext("2d").drawImage(bitmap, 0, 0);
      canvas.dispatchEvent(new CustomEvent("mtlab-painted", { bubbles: true }));
    }
    bitmap.close();
  }

  watch(model, ["image"], () => {
    if (model.get("image")?.byteLength) decoding = paint(model.get("image"), ++asked);
  });
  watch(model, ["title", "tool"], () => {
    caption.textContent = caption.title = canvas.ariaLabel = model.get("title");
    sketch.dataset.tool = model.get("tool");
  });
  letDraw(model, sketch, () => decoding);
}

// A stroke is traced here while it lasts, and stays until the picture that answers it is up.
function letDraw(model, sketch, decoding) {
  const pen = sketch.getContext("2d");
  const wipe = () => pen.clearRect(0, 0, sketch.width, sketch.height);
  let points = null;

  function trace(event) {
    const { left, top, width, height } = sketch.getBoundingClientRect();
    points.push([(event.clientX - left) / width, (event.clientY - top) / height]);
    const path = points.map(([x, y]) => [x * sketch.width, y * sketch.height]);
    const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
    const tool = model.get("tool");
    wipe();
    pen.beginPath();
    if (tool === "box") pen.rect(x0, y0, x1 - x0, y1 - y0);
    else for (const point of [path[0], ...path]) pen.lineTo(...point);
    if (tool === "outline") pen.closePath();
    const thickness = tool === "brush" ? BRUSH * Math.max(sketch.width, sketch.height) : 4;
    pen.lineCap = pen.lineJoin = "round";
    for (const [strokeStyle, casing] of [["black", 3], [model.get("ink"), 0]]) {
      Object.assign(pen, { strokeStyle, lineWidth: thickness + casing }).stroke();
    }
  }

  sketch.onpointerdown = (event) => {
    if (event.button !== 0) return;
    sketch.setPointerCapture(event.pointerId);
    points = [];
    trace(event);
  };
  // JupyterLab would take Shift and a click for a selection of cells.
  sketch.onmousedown = (event) => (event.preventDefault(), event.stopPropagation());
  sketch.onpointermove = (event) => points && trace(event);
  sketch.onpointercancel = () => ((points = null), wipe());
  sketch.onpointerup = (event) => {
    if (!points) return;
    model.send({ points, mode: event.altKey ? "remove" : event.shiftKey ? "add" : "plain" });
    points = null;
  };
  model.on("msg:custom", () => decoding().then(() => points || wipe()));
}

function slider({ model, el }) {
  el.classList.add("mtlab-slider");
  el.dataset.lmSuppressShortcuts = true; // or JupyterLab takes the arrow keys
  const get = (name) => model.get(name);
  const head = add(el, "div");
  const foot = add(el, "div");
  const input = (parent, type) =>
    Object.assign(add(parent, "input"), { type, ariaLabel: get("label") });
  add(head, "span", "mtlab-label", get("label"));
  const box = Object.assign(input(head, "number"), { step: "any" });
  const stop = get("interval") ? letPlay(model, add(foot, "button", "jupyter-button")) : () => {};
  const range = input(foot, "range");
  const auto = Object.assign(add(foot, "label"), { hidden: !get("automatic") });
  const tick = Object.assign(input(auto, "checkbox"), { ariaLabel: `${get("label")}: automatic` });
  auto.append("auto");

  const place = (value) => (get("logarithmic") ? Math.log10(value) : value);
  const atHandle = () =>
    +(get("logarithmic") ? 10 ** range.value : range.valueAsNumber).toPrecision(4);
  range.oninput = () => (stop(), send(model, atHandle()));
  box.onchange = () => Number.isFinite(place(box.valueAsNumber)) && send(model, box.valueAsNumber);
  box.addEventListener("keydown", (event) => event.key === "Enter" && box.onchange());
  tick.onchange = () => send(model, tick.checked ? null : (get("suggested") ?? atHandle()));

  let [low, high] = [Infinity, -Infinity]; // what has been shown, so that the ends never creep back
  model.on("change:high", () => ([low, high] = [Infinity, -Infinity]));
  watch(model, ["value", "suggested", "low", "high", "step"], () => {
    const value = get("value") ?? get("suggested");
    const at = value ?? get("low");
    [low, high] = [Math.min(low, get("low"), at), Math.max(high, get("high"), at)];
    Object.assign(range, { min: place(low), max: place(high), step: get("step") });
    range.value = place(at);
    box.value = value === null ? "" : +value.toPrecision(Math.abs(value) < 1000 ? 3 : 6);
    tick.checked = get("value") === null;
    el.classList.toggle("mtlab-automatic", tick.checked);
  });
  return stop;
}

// While the kernel works on one value, the widget's model keeps only the newest of those that follow.
function send(model, value) {
  model.set("value", value);
  model.save_changes();
}

function letPlay(model, button) {
  let timer = null;
  function stop() {
    timer = clearInterval(timer) ?? null;
    Object.assign(button, { textContent: "▶", ariaLabel: "Play" });
  }
  const atEnd = () => model.get("value") >= model.get("high");
  const step = () => (atEnd() ? stop() : send(model, model.get("value") + 1));
  button.onclick = () => {
    if (timer !== null) return stop();
    if (atEnd()) send(model, model.get("low"));
    timer = setInterval(step, model.get("interval"));
    Object.assign(button, { textContent: "❚❚", ariaLabel: "Pause" });
  };
  stop();
  return stop;
}

function footer({ model, el }) {
  el.classList.add("mtlab-footer");
  const line = add(el, "div", "mtlab-status");
  line.setAttribute("role", "status");
  const fold = add(el, "details");
  add(fold, "summary", "", "Repeat this result");
  for (const name of ["command", "code"]) {
    const block = add(fold, "div", "mtlab-code");
    const text = add(block, "pre");
    const copy = add(block, "button", "jupyter-button", "Copy");
    copy.onclick = () => navigator.clipboard.writeText(model.get(name));
    watch(model, [name], () => {
      text.textContent = model.get(name);
      block.hidden = !model.get(name);
    });
  }
  watch(model, ["status", "error", "busy"], () => {
    line.textContent = model.get("error") || model.get("status");
    line.classList.toggle("mtlab-error", Boolean(model.get("error")));
    line.classList.toggle("mtlab-busy", model.get("busy"));
  });
}

const views = { title, picture, slider, footer };

export default { render: (context) => views[context.model.get("kind")](context) };
