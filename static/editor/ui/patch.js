/** Changing what is on the page into something like it, which the browser lays out sooner than a replacement. */

/**
 * Makes `old` look and click as `fresh` does, and uses `fresh` up.
 * @template {ChildNode} T @param {ChildNode} old @param {T} fresh @returns {T} whichever is now in its place
 */
export function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.childNodes.length !== fresh.childNodes.length) {
    old.replaceWith(fresh);
    return fresh;
  }
  if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      // The content security policy lets a style be set only as a property.
      else if (name === "style") old.style.cssText = value;
      else old.setAttribute(name, value);
    }
    old.onclick = fresh.onclick;
    [...fresh.childNodes].forEach((child, index) => patch(old.childNodes[index], child));
  }
  return /** @type {T} */ (old);
}
