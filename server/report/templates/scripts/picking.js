// Every emoji in the text opens its card. A list or a table of them is one stop for Tab, and arrow keys move within it.
const STOP = "table, .exhibit, figure, dl, p, .part, section";

function makePickable(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) if (walker.currentNode.data.search(EMOJI) >= 0) texts.push(walker.currentNode);
  const stops = new Set();
  for (const text of texts) {
    if (text.parentElement.closest("svg, script, a, button, summary, select, output")) continue;
    const stop = text.parentElement.closest(STOP);
    const pieces = [];
    let done = 0;
    for (const { 0: emoji, index } of text.data.matchAll(EMOJI)) {
      if (!byEmoji.has(emoji)) continue;
      const { name } = byEmoji.get(emoji);
      const here = text.parentElement.closest("dd[title]")?.title;
      const title = here ? `${name}, ${here}` : name;
      const attributes = { class: "pick", role: "button", tabindex: stops.has(stop) ? -1 : 0, title, "aria-label": title };
      pieces.push(text.data.slice(done, index), make("span", attributes, emoji));
      done = index + emoji.length;
      stops.add(stop);
    }
    if (pieces.length) text.replaceWith(...pieces, text.data.slice(done));
  }
}

if (lookup) {
  const picked = (node) => showCard(node.textContent, node, node.closest("dd[title]")?.title);
  all("header, main").forEach(makePickable);
  addEventListener("click", (event) => event.target.matches(".pick") && picked(event.target));
  addEventListener("keydown", (event) => {
    const node = event.target;
    if (!node.matches(".pick")) return;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) {
      const stop = node.closest(STOP);
      const others = all(".pick", stop ?? node.parentNode).filter((other) => other.closest(STOP) === stop);
      others[others.indexOf(node) + step]?.focus();
    } else if (event.key === "Enter" || event.key === " ") picked(node);
    else return;
    event.preventDefault();
  });
}
