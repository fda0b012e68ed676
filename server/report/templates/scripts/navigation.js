// The menu of sections stays at the top, and names the one that is in view.
{
  const menu = document.querySelector(".menu");
  const links = all("a", menu);
  const parts = all("header, main > section");

  function follow() {
    const at = Math.max(parts.findLastIndex((part) => part.getBoundingClientRect().top < innerHeight / 3), 0);
    links.forEach((link, place) => (place === at ? link.setAttribute("aria-current", "location") : link.removeAttribute("aria-current")));
    menu.querySelector("summary span").textContent = at ? links[at].textContent : "Sections";
  }

  addEventListener("scroll", follow, { passive: true });
  addEventListener("click", (event) => {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  });
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    menu.open = false;
    menu.firstElementChild.focus();
  });
}
