// Everything that a player wrote reaches the page through these, as text nodes.

export const byId = id => document.getElementById(id);

// el("td.number", {title}, children...) makes an element; the properties are optional.
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".").filter(Boolean);
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat().filter(child => child || child === 0));
  return node;
}

// fill changes only what differs, so that clicks, hovers and selections survive updates.
export function fill(parent, ...children) {
  children = children.flat().filter(Boolean).map(child => child instanceof Node ? child : new Text(child));
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(child);
    else if (old === child || old.isEqualNode(child)) return;
    else if (old.childNodes.length && old.cloneNode().isEqualNode(child.cloneNode())) fill(old, [...child.childNodes]);
    else old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

// table takes headings as text, with a leading ">" for a column of numbers.
export function table(headings, rows, style = "striped") {
  const head = headings.map(text => text[0] === ">" ? el("th.number", text.slice(1)) : el("th", text));
  return el("table." + style, el("thead", el("tr", head)), el("tbody", rows));
}

export function bar(share, colour) {
  const filled = el("i");
  filled.style.width = Math.min(Math.max(share, 0), 1) * 100 + "%";
  return el("div.bar." + colour, filled);
}

export function format(value) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size >= 1e9) return value.toExponential(1);
  if (size >= 1000) return Math.round(value).toLocaleString("en");
  return String(+value.toFixed(size >= 100 ? 0 : size >= 1 ? 1 : 2));
}

export const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// csv writes numbers bare. Text is quoted, and never starts as a spreadsheet's formula does.
export function csv(rows) {
  const cell = value => {
    if (typeof value === "number") return Number.isFinite(value) ? +value.toFixed(3) : "";
    const text = String(value ?? "");
    const formula = /^\s*[=+\-@＝＋－＠]|^[\t\r]/.test(text) && !/^-?\d+(\.\d+)?$/.test(text);
    return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  return rows.map(row => row.map(cell).join(",") + "\r\n").join("");
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob(["\ufeff", text], {type: "text/csv"}));
  el("a", {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
