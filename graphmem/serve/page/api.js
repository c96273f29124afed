// Calls to the server. The token stays in this tab, and travels only in a header.

const KEY = "graphmem token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  set: (secret) => sessionStorage.setItem(KEY, secret),
  clear: () => sessionStorage.removeItem(KEY),
};

/** Rejects with an error that has the server's `message` and `status`. */
export async function call(path, { query = {}, body, signal } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers: {
      Authorization: `Bearer ${encodeURIComponent(token.get())}`,
      "Content-Type": "application/json",
    },
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.ok) return response.json();
  const failure = await response.json().catch(() => null);
  const message = failure?.error?.message ?? `the server answered ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const callSpace = (space, route, options) =>
  call(`v1/spaces/${encodeURIComponent(space)}/${route}`, options);
