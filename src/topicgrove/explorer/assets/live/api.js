// Requests to the server. Their addresses are relative, and so carry the page's token.

export function apiAddress(name, params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return `api/${name}?${new URLSearchParams(given)}`;
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Run “topicgrove open” again; nothing is lost.");
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

export const get = (name, params) => request(apiAddress(name, params));
export const post = (name, given = {}) =>
  request(`api/${name}`, { method: "POST", body: given instanceof Blob ? given : JSON.stringify(given) });
