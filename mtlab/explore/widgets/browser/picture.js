// A panel, and drawing on it by pointer or keyboard.

const BRUSH = 0.03; // the brush's width as a share of the longer side, as in strokes.py
const SMALL_SIDE = 320; // as in raster.py
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FINE = 0.2; // the share of a step that an arrow key moves with Shift

function picture({ model, el }) {
  el.classList.add("mtlab-panel");
  const caption = add(el, "div", "mtlab-caption");
  const frame = add(el, "div", "mtlab-frame");
  const canvas = add(frame, "canvas", "mtlab-image");
  const sketch = Object.assign(addControl(frame, "canvas", "mtlab-sketch"), { tabIndex: 0 });
  const pointer = add(frame, "div", "mtlab-pointer");
  const hint = add(frame, "div", "mtlab-hint");
  canvas.setAttribute("role", "img");
  sketch.setAttribute("role", "application");
  let asked = 0;
  let shown = 0;
  let decoding = Promise.resolve();

  async function paint(bytes, turn) {
    const { image, width, height } = await decode(bytes);
    if (turn > shown) {
      shown = turn;
      for (const each of [canvas, sketch]) assignChanged(each, { width, height });
      canvas.style.imageRendering = Math.max(width, height) < SMALL_SIDE ? "pixelated" : "";
      frame.style.setProperty("--aspect", width / height);
      canvas.getContext("2d", { alpha: false }).drawImage(image, 0, 0);
      canvas.dispatchEvent(new CustomEvent("mtlab-painted", { bubbles: true }));
    }
    image.close();
  }

  watch(model, ["image"], () => {
    if (model.get("image")?.byteLength) decoding = paint(model.get("image"), ++asked);
  });
  watch(model, ["title", "tool"], () => {
    caption.textContent = canvas.ariaLabel = model.get("title");
    sketch.dataset.tool = model.get("tool");
    const action = model.get("tool") === "point" ? "clicks" : "starts and ends a stroke";
    hint.textContent = `Arrow keys move, Enter ${action}`;
    sketch.ariaLabel = `${model.get("title") || "Picture"}. ${hint.textContent}`;
  });
  const pen = makePen(model, sketch, () => decoding);
  drawByPointer(sketch, pen);
  drawByKeys(model, sketch, pen, pointer);
}

// A Blob makes a round trip through another of the browser's processes, which ImageDecoder saves.
// Not every browser has that, and none has it on a remote page without HTTPS.
async function decode(data) {
  if (!window.ImageDecoder) {
    const image = await createImageBitmap(new Blob([data]));
    return { image, width: image.width, height: image.height };
  }
  const type = data.getUint8(0) === 0x89 ? "image/png" : "image/jpeg";
  const decoder = new ImageDecoder({ data, type });
  const { image } = await decoder.decode().finally(() => decoder.close());
  return { image, width: image.displayWidth, height: image.displayHeight };
}

// A stroke is traced here while it lasts, and stays until the picture that answers it is up.
function makePen(model, sketch, decoding) {
  const context = sketch.getContext("2d");
  const wipe = () => context.clearRect(0, 0, sketch.width, sketch.height);
  let points = null;

  function trace() {
    const path = points.map(([x, y]) => [x * sketch.width, y * sketch.height]);
    const [[x0, y0], [x1, y1]] = [path[0], path.at(-1)];
    const tool = model.get("tool");
    wipe();
    context.beginPath();
    if (tool === "box") context.rect(x0, y0, x1 - x0, y1 - y0);
    else for (const point of [path[0], ...path]) context.lineTo(...point);
    if (tool === "outline") context.closePath();
    const thickness = tool === "brush" ? BRUSH * Math.max(sketch.width, sketch.height) : 4;
    context.lineCap = context.lineJoin = "round";
    for (const [strokeStyle, casing] of [["black", 3], [model.get("ink"), 0]]) {
      Object.assign(context, { strokeStyle, lineWidth: thickness + casing }).stroke();
    }
  }

  model.on("msg:custom", () => decoding().then(() => points || wipe()));
  return {
    isDown: () => points !== null,
    down(point) {
      sketch.dispatchEvent(new CustomEvent("mtlab-drawing", { bubbles: true }));
      points = [point];
      trace();
    },
    move(point) {
      if (!points) return;
      if (model.get("tool") === "point") points = [point];
      else points.push(point);
      trace();
    },
    up({ altKey, shiftKey }) {
      if (points) model.send({ points, mode: altKey ? "remove" : shiftKey ? "add" : "plain" });
      points = null;
    },
    cancel() {
      points = null;
      wipe();
    },
  };
}

function drawByPointer(sketch, pen) {
  function place({ clientX, clientY }) {
    const { left, top, width, height } = sketch.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }
  sketch.onpointerdown = (event) => {
    if (event.button !== 0) return;
    sketch.setPointerCapture(event.pointerId);
    sketch.focus({ preventScroll: true }); // so that Ctrl+Z undoes the stroke, not the cell
    sketch.classList.add("mtlab-by-pointer");
    pen.down(place(event));
  };
  // JupyterLab would take Shift and a click for a selection of cells.
  sketch.onmousedown = (event) => (event.preventDefault(), event.stopPropagation());
  sketch.onpointermove = (event) => {
    if (sketch.hasPointerCapture(event.pointerId)) pen.move(place(event));
  };
  sketch.onpointercancel = pen.cancel;
  sketch.onpointerup = pen.up;
}

function drawByKeys(model, sketch, pen, pointer) {
  const counts = model.get("steps");
  let at = counts.map((count) => (Math.floor(count / 2) + 0.5) / count);
  const show = () => Object.assign(pointer.style, { left: `${100 * at[0]}%`, top: `${100 * at[1]}%` });
  show();
  sketch.onblur = () => {
    sketch.classList.remove("mtlab-by-pointer");
    if (pen.isDown()) pen.cancel();
  };
  sketch.onkeydown = (event) => {
    if (event.key in ARROWS) {
      const moved = at.map((x, k) => x + (ARROWS[event.key][k] * (event.shiftKey ? FINE : 1)) / counts[k]);
      if (moved.every((x) => x >= 0 && x <= 1)) at = moved;
      show();
      pen.move(at);
    } else if (event.key === "Enter" || event.key === " ") {
      const ends = pen.isDown() || model.get("tool") === "point";
      if (!pen.isDown()) pen.down(at);
      if (ends) pen.up(event);
    } else if (event.key === "Escape") pen.cancel();
    else return;
    sketch.classList.remove("mtlab-by-pointer");
    event.preventDefault();
    event.stopPropagation();
  };
}

export default { render: picture };
