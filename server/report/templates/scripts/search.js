// Finds emoji as people paste them, or by name, keyword, short code or a word of like meaning.
const PART = "\\p{Extended_Pictographic}[\\uFE0E\\uFE0F\\u{1F3FB}-\\u{1F3FF}\\u{E0020}-\\u{E007F}]*";
const EMOJI = new RegExp(`\\p{RI}{2}|[#*0-9]\\uFE0F?\\u20E3|${PART}(?:\\u200D${PART})*`, "gu");
const bare = (text) => text.replace(/[\uFE0E\uFE0F\u{1F3FB}-\u{1F3FF}]/gu, "");
const entries = (lookup?.emoji ?? []).map(([emoji, name, keywords, near, codes, rows]) => ({ emoji, name, keywords, near, codes, rows }));
const byEmoji = new Map(entries.map((entry) => [entry.emoji, entry]));
const byBare = new Map(entries.map((entry) => [bare(entry.emoji), entry]));
for (const [alias, emoji] of Object.entries(lookup?.aliases ?? {})) byBare.set(alias, byEmoji.get(emoji));
const named = (emoji) => `${emoji} ${byEmoji.get(emoji)?.name ?? ""}`.trim();

// Each word has a space on either side, so that `includes` finds whole words and their beginnings.
const spaced = (text) => ` ${text.normalize("NFKD").toLowerCase().replace(/\p{M}|['’]/gu, "").replace(/[^\p{L}\p{N}+#*]+/gu, " ").trim()} `;

function pasted(sequence) {
  const entry = byBare.get(bare(sequence));
  return entry ? [entry] : sequence.includes("\u200D") ? sequence.split("\u200D").flatMap(pasted) : [];
}

const wordsOf = (entry) =>
  (entry.words ??= {
    own: spaced(`${entry.name} ${entry.keywords} ${entry.codes}`),
    near: spaced(entry.near),
    whole: [entry.name, ...entry.codes.split(" ")].map(spaced),
  });

function fit(entry, word) {
  const { own, near } = wordsOf(entry);
  if (own.includes(` ${word} `)) return 10;
  if (word.length > 3 && word.endsWith("s") && own.includes(` ${word.slice(0, -1)} `)) return 9;
  if (own.includes(` ${word}`)) return 6;
  if (near.includes(` ${word} `)) return 4;
  return word.length > 3 && own.includes(word) ? 1 : 0;
}

// Best first. Of equal fits, the emoji that is used more comes first, as `among` has them.
function matches(query, among = entries) {
  const typed = query.replace(/\bU\+([0-9a-f]{4,5})\b ?/gi, (_, hex) => String.fromCodePoint(parseInt(hex, 16)));
  const given = (typed.match(EMOJI) ?? []).flatMap(pasted);
  if (given.length) return [...new Set(given)].filter((entry) => among.includes(entry));
  const phrase = spaced(typed);
  const words = phrase.split(" ").filter(Boolean);
  const scored = among.map((entry) => {
    const fits = words.map((word) => fit(entry, word));
    if (!fits.length || fits.includes(0)) return [0, entry];
    const exact = wordsOf(entry).whole.indexOf(phrase);
    return [fits.reduce((sum, each) => sum + each) + (exact === 0 ? 100 : exact > 0 ? 50 : 0), entry];
  });
  return scored.filter(([score]) => score).sort(([one], [other]) => other - one).map(([, entry]) => entry);
}

if (lookup) {
  const MOST_LISTED = 50;
  const input = document.querySelector(".search input");
  const panel = document.querySelector(".matches");
  const [list, status] = panel.children;
  let listed = [];
  let chosen = 0;

  function open(state) {
    panel.hidden = !state;
    input.setAttribute("aria-expanded", state);
  }

  function choose(place) {
    chosen = clamp(place, 0, listed.length - 1);
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === chosen));
    input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
  }

  function search() {
    const found = matches(input.value);
    listed = found.slice(0, MOST_LISTED);
    list.replaceChildren(
      ...listed.map((entry, at) => {
        const figure = entry.rows.map((row) => lookup.rows[row][2][0]).at(0);
        const share = make("small", {}, figure?.length > 2 ? figure[1].split(" ")[0] : "");
        return make("li", { id: `search:${at}`, role: "option" }, make("span", { class: "emoji" }, entry.emoji), entry.name, share);
      }),
    );
    const cut = found.length > listed.length ? `The best ${listed.length} of ` : "";
    status.textContent = found.length ? cut + counted(found.length, "match", "matches") : "No emoji matches. Try an English word, or paste the emoji.";
    choose(0);
    open(Boolean(input.value.trim()));
    panel.scrollTop = 0;
  }

  function take(entry) {
    if (!entry) return;
    showCard(entry.emoji, input);
    open(false);
  }

  setTimeout(() => entries.forEach(wordsOf)); // so that the first search does not wait for it
  input.addEventListener("input", search);
  input.addEventListener("click", search);
  input.addEventListener("blur", () => open(false));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Enter" && !event.isComposing) take(listed[chosen]);
    else if (event.key === "Escape" && !panel.hidden) open(false);
    else if (step && panel.hidden) search();
    else if (step) {
      choose(chosen + step);
      list.children[chosen]?.scrollIntoView({ block: "nearest" });
    } else return;
    event.preventDefault();
  });
  panel.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would lose the focus first
  list.addEventListener("click", (event) => take(listed[[...list.children].indexOf(event.target.closest("li"))]));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.select();
    input.focus();
  });
}
