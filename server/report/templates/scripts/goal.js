// "What do I need for 70%?": for each cohort, the first ε from which on the mean reaches the target.
for (const form of all(".goal")) {
  const ladders = JSON.parse(form.querySelector("script").textContent);
  const [choice, target] = all("select, input", form);

  function answer() {
    const { scale, is_error, steps, short } = ladders[choice.selectedIndex];
    const reaches = (value) => (is_error ? -1 : 1) * (value - target.valueAsNumber / scale) >= -1e-9;
    const answers = Object.entries(steps).map(([cohort, ladder]) => {
      const step = ladder.find((each) => reaches(each.holds));
      const doubt = step && !reaches(step.worst) ? " Not every repeat reached the target." : "";
      return make("li", {}, make("b", {}, `${cohort}: `), (step?.words ?? short[cohort]) + doubt);
    });
    form.querySelector("ul").replaceChildren(...(Number.isNaN(target.valueAsNumber) ? [make("li", {}, "Type a target.")] : answers));
  }

  let unit = null;
  function choose() {
    const ladder = ladders[choice.selectedIndex];
    if (ladder.unit !== unit) target.value = ladder.target;
    unit = form.querySelector(".unit").textContent = ladder.unit;
    form.querySelector(".sense").textContent = ladder.is_error ? "of at most" : "of at least";
    answer();
  }

  choice.addEventListener("change", choose);
  target.addEventListener("input", answer);
  choose();
}
