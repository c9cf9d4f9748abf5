// Addresses have the form #VIEW/ARGUMENT?PARAMETERS, and hold all the state of a view.

export function address(name, argument = "", params = {}) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given).toString();
  return `#${name}${argument === "" ? "" : `/${encodeURIComponent(argument)}`}${query && `?${query}`}`;
}

export function parseAddress(hash = location.hash) {
  const [, name, spelled, query] = hash.match(/^#?([^/?]*)\/?([^?]*)\??(.*)$/s);
  let argument = spelled;
  try {
    argument = decodeURIComponent(spelled);
  } catch {
    // A link that was cut off in the middle of an escape stays as it is.
  }
  return { name: name || "topic", argument, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Says which items the view at an address lists, as a source's `list` takes it. */
export function listingAt(hash = location.hash) {
  const { name, argument, params } = parseAddress(hash);
  const own = { topic: { topic: argument }, search: { query: argument } }[name];
  return { ...params, ...own, ...(["fit", "agreement"].includes(name) && { sort: name }) };
}

export const HUES = [158, 250, 55, 335, 200, 95, 295, 25, 130, 225, 5, 75];
export const ancestry = (topic) => (topic ? [...ancestry(topic.parent), topic] : []);
export const topicLink = (topic) => address("topic", topic.id);
export const searchLink = (query) => address("search", query);

/** `origin` has the address that the item is opened `from`, and its place `at` in that list. */
export const itemLink = (item, origin) => address("item", item.id, origin);
