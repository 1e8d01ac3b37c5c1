// Builds the page's elements and words. Text always goes in as text, never as markup.
const palette = ["#3b76c4", "#2a9d8f", "#8a63c7", "#d9a21b", "#5fb0e0", "#7aa63c", "#c979b0", "#8c7a66"];
const red = "#d13b3b", grey = "#a9b1bc";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const card = (title, ...children) => html("section", {}, html("h2", {}, title), ...children);
const wideCard = (...parts) => fill(card(...parts), {class: "wide"}, []);
const note = (text) => html("p", {class: "note"}, text);
const legend = (entries) => html("div", {class: "legend"}, entries.map(([name, colour]) =>
  html("span", {}, html("i", {style: `background: ${colour}`}), name)));

function table(headings, rows, style = "") {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, String(cell))));
  return html("table", {class: style}, row("th", headings), rows.map((cells) => row("td", cells)));
}

const figure = (value) => value === null ? "-" : value.toLocaleString("en", Math.abs(value) >= 100
  ? {maximumFractionDigits: 0} : {maximumSignificantDigits: 3});
const percent = (share) => share === null ? "-" : `${Math.round(100 * share)}%`;
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

const timeUnits = [[86400, "d", 2], [3600, "h", 2], [60, "min", 1], [1, "s", 1], [1e-3, "ms", 1], [1e-6, "µs", 0]];
const timeUnit = (time) => timeUnits.find(([size, , from]) => Math.abs(time) >= size * from);

function duration(time) {
  if (!time) return time === null ? "-" : "0";
  const [size, unit] = timeUnit(time);
  return `${figure(time / size)} ${unit}`;
}

const bytePower = (bytes) => Math.max(0, Math.min(5, Math.floor(Math.log2(bytes) / 10)));
const memory = (bytes) => bytes ? figure(bytes / 1024 ** bytePower(bytes)) + "BKMGTP"[bytePower(bytes)] : "-";
