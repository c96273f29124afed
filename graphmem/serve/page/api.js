// Calls to the server. The token stays in this tab, and travels only in a header.

const KEY = "graphmem token";

export const token = {
  get: () => sessionStorage.getItem(KEY),
  set: (secret) => sessionStorage.setItem(KEY, secret),
  clear: () => sessionStorage.removeItem(KEY),
};

/** Rejects with an error that has the server's `message` and, if it answered, its `status`. */
export async function call(path, { query = {}, body, headers, signal } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, {
    method: body ? "POST" : "GET",
    headers: {
      Authorization: `Bearer ${encodeURIComponent(token.get())}`,
      "Content-Type": "application/json",
      ...headers,
    },
    body: body && JSON.stringify(body),
    signal,
  }).catch((cause) => {
    throw new Error("the server cannot be reached", { cause });
  });
  if (response.ok) return response.status === 204 ? null : response.json();
  const failure = await response.json().catch(() => null);
  const message = failure?.error?.message ?? `the server answered ${response.status}`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const routeOf = (space, route) => `v1/spaces/${encodeURIComponent(space)}/${route}`;
