/** The one way that pages call the REST API. */

export class ApiError extends Error {
  /** @param {number} status 0 when the server could not be reached @param {any} body */
  constructor(status, body) {
    super(body?.detail ?? (status ? `The server answered ${status}.` : "The server cannot be reached."));
    this.status = status;
    this.body = body;
  }
}

/** Read at each call, because signing in again in another tab replaces it. */
export function csrfToken() {
  return document.cookie.match(/(?:^|; )scopeline_csrf=([^;]+)/)?.[1] ?? "";
}

/**
 * @param {string} method @param {string} url @param {unknown} [data] @param {RequestInit} [options]
 * @returns {Promise<any>} the reply's JSON, or null when it has no body
 */
export async function api(method, url, data, options = {}) {
  const response = await request(method, url, data, options);
  return response.status === 204 ? null : response.json().catch(() => Promise.reject(new ApiError(0, null)));
}

/**
 * The same, for a reply that is a file.
 * @param {string} method @param {string} url @param {unknown} [data] @param {RequestInit} [options]
 */
export async function request(method, url, data, options = {}) {
  const headers = new Headers({ Accept: "application/json", "X-CSRFToken": csrfToken() });
  if (document.body.dataset.user) headers.set("X-Scopeline-User", document.body.dataset.user);
  if (!(data instanceof FormData)) headers.set("Content-Type", "application/json");
  const init = { method, headers, body: data instanceof FormData ? data : JSON.stringify(data), ...options };
  const response = await fetch(url, init).catch(() => Promise.reject(new ApiError(0, null)));
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  return response;
}
