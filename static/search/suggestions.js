/** Offers ways to finish what is typed in the search box. A datalist would hide those that mend a typo. */
import { api } from "../web/api.js";

const PAUSE_MS = 120;

const box = /** @type {HTMLInputElement} */ (document.querySelector("#search [name=q]"));
const list = /** @type {HTMLElement} */ (document.getElementById("suggestions"));
/** @type {{q: string, name: string, kind: string}[]} */
let offered = [];
let chosen = -1;
let asking = new AbortController();

box.addEventListener("input", () => {
  asking.abort();
  choose(-1);
  const { signal } = (asking = new AbortController());
  setTimeout(async () => {
    const url = `${list.dataset.url}?${new URLSearchParams({ q: box.value })}`;
    const found = box.value.trim() ? await api("GET", url, undefined, { signal }).catch(() => []) : [];
    if (!signal.aborted) offer(found);
  }, PAUSE_MS);
});

box.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  const places = offered.length + 1; // one is the box itself
  if (event.key === "ArrowDown") choose(((chosen + 2) % places) - 1);
  else if (event.key === "ArrowUp") choose(((chosen + places) % places) - 1);
  else if (event.key === "Escape") close();
  else if (event.key === "Enter" && chosen >= 0) search(chosen);
  else return;
  event.preventDefault();
});

box.addEventListener("blur", close);
// The box keeps the focus, or the list would close before the click.
list.addEventListener("mousedown", (event) => event.preventDefault());

/** @param {typeof offered} suggestions */
function offer(suggestions) {
  offered = suggestions;
  list.replaceChildren(...offered.map(option));
  list.hidden = !offered.length;
  box.ariaExpanded = String(!list.hidden);
  choose(-1);
}

/** @param {(typeof offered)[number]} suggestion @param {number} place */
function option({ name, kind }, place) {
  const item = Object.assign(document.createElement("li"), { id: `suggestion-${place}`, role: "option" });
  item.append(name, " ", Object.assign(document.createElement("small"), { textContent: kind }));
  item.addEventListener("click", () => search(place));
  return item;
}

/** @param {number} place -1 for none */
function choose(place) {
  chosen = place;
  for (const [index, item] of [...list.children].entries()) item.ariaSelected = String(index === place);
  box.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
}

function close() {
  asking.abort();
  offer([]);
}

/** @param {number} place */
function search(place) {
  box.value = offered[place].q;
  close();
  box.form?.requestSubmit();
}
