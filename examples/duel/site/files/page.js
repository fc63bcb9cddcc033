// Small tools that the parts of the page share.
export const $ = (id) => document.getElementById(id);

export const colours = { players: ["#4cc2ff", "#ff9549", "#5fe3a1", "#d78bff"], text: "#dfe6f3", dim: "#8794ad", good: "#5fe3a1", bad: "#ff5d6c", ice: "#9fd8ff" };

// The local player is always the first colour.
export const colourOf = (player, me) => colours.players[player === me ? 0 : player < me ? player + 1 : player];

export function element(tag, textContent, properties) {
  return Object.assign(document.createElement(tag), { textContent, ...properties });
}

// choice makes a row of buttons act as one value.
export function choice(row, initial, changed) {
  let current;
  const handle = {
    get value() { return current; },
    set value(value) {
      current = value;
      for (const button of row.children) button.ariaPressed = button.value === value;
    },
  };
  for (const button of row.children) {
    button.onclick = () => {
      handle.value = button.value;
      changed();
    };
  }
  handle.value = initial;
  return handle;
}

// surface fits a canvas to the screen's pixels, and returns a pen that works in CSS pixels.
export function surface(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, density = Math.min(devicePixelRatio, 2);
  const across = Math.round(width * density), down = Math.round(height * density);
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  return { pen, width, height };
}

export function disc(pen, x, y, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

export function ring(pen, x, y, radius, stroke, width) {
  pen.beginPath();
  pen.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
  Object.assign(pen, { strokeStyle: stroke, lineWidth: width }).stroke();
}

function trace(pen, points) {
  pen.beginPath();
  for (let i = 0; i < points.length; i += 2) pen.lineTo(points[i], points[i + 1]);
}

export function line(pen, stroke, width, ...points) {
  trace(pen, points);
  Object.assign(pen, { strokeStyle: stroke, lineWidth: width }).stroke();
}

export function polygon(pen, fill, ...points) {
  trace(pen, points);
  pen.fillStyle = fill;
  pen.fill();
}

export function write(pen, text, x, y, fill, font = "12px", align = "center") {
  Object.assign(pen, { fillStyle: fill, font: `${font} system-ui, sans-serif`, textAlign: align, textBaseline: "middle" }).fillText(text, x, y);
}
