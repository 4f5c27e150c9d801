/** What holds for every form on every page: it is sent once, and with the CSRF token that is valid now. */
import { csrfToken } from "./api.js";

/** The forms whose last submission is still under way. @type {Set<HTMLFormElement>} */
const sending = new Set();

/**
 * Does nothing while the form's last action is under way.
 * @param {HTMLFormElement} form
 * @param {() => Promise<boolean | void>} action True if the page is being left, which keeps the form shut.
 */
export async function oneAtATime(form, action) {
  if (sending.has(form)) return;
  sending.add(form);
  let leaving;
  try {
    leaving = await action();
  } finally {
    if (!leaving) sending.delete(form);
  }
}

// The reply often comes between the two clicks, and the second may then land on the next row's button.
addEventListener(
  "click",
  (event) => {
    const button = event.target instanceof Element && event.target.closest("button");
    if (event.detail < 2 || !button || !button.form || button.type !== "submit") return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const token = form.elements.namedItem("csrfmiddlewaretoken");
  if (!(token instanceof HTMLInputElement)) return;
  if (sending.has(form)) event.preventDefault();
  sending.add(form);
  token.value = csrfToken();
});

// Back can show the page as it was left.
addEventListener("pageshow", (event) => event.persisted && sending.clear());
