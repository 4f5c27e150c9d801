/** The page that prints a note. */

addEventListener("load", () => print());
document.querySelector("button")?.addEventListener("click", () => print());
