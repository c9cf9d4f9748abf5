// The page's data, and what topics and addresses are on every page. Each page defines `root`,
// the topic whose view is the overview, and `figureOf(topic)`.

const data = JSON.parse(byId("content").textContent);

const HUES = [158, 250, 55, 335, 200, 95, 295, 25, 130, 225, 5, 75];
const ancestry = (topic) => (topic ? [...ancestry(topic.parent), topic] : []);
const topicLink = (topic) => `#topic/${topic.id}`;
const searchLink = (query) => `#search/${encodeURIComponent(query)}`;
