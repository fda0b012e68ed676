// What the other scripts share. Text reaches the page as text nodes only, never as markup.
const { files, lookup } = JSON.parse(document.querySelector("script.data").textContent);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const numbers = (node, ...names) => names.map((name) => parseFloat(node.getAttribute(name)));
const least = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);
const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function filled(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const make = (tag, ...rest) => filled(document.createElement(tag), ...rest);
const shape = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function button(text, action, attributes = {}) {
  const node = make("button", { type: "button", ...attributes }, text);
  node.addEventListener("click", action);
  return node;
}

document.documentElement.classList.add("live");
