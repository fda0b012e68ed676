// Python made every file that the page saves, so they are the same from either.
{
  const KINDS = {
    svg: ["SVG", "image/svg+xml"],
    csv: ["CSV", "text/csv"],
    txt: ["Text", "text/plain"],
    bib: ["BibTeX", "application/x-bibtex"],
  };

  function save(name, suffix) {
    const href = URL.createObjectURL(new Blob([files[name][suffix]], { type: `${KINDS[suffix][1]};charset=utf-8` }));
    make("a", { href, download: `${name}.${suffix}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }

  for (const exhibit of all(".exhibit")) {
    const { name } = exhibit.dataset;
    const buttons = Object.keys(files[name]).map((suffix) =>
      button(KINDS[suffix][0], () => save(name, suffix), { "data-suffix": suffix, "aria-label": `Save ${name} as ${KINDS[suffix][0]}` }),
    );
    exhibit.append(make("div", { class: "saves" }, "Save", ...buttons));
  }
}
