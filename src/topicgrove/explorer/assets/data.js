// The survey as linked topics and items, and the addresses of both.

const spelled = (pairs) => pairs.map(([word, score]) => [data.words[word], score]);

// A list is shown as a tree of one level, under a root that is none of the model's topics.
const isList = data.items.mixture !== null;
const LIST_ROOT = { id: "", name: "all topics", share: 1, words: [], labels: [] };
const entries = !isList ? data.topics : [
  { ...LIST_ROOT, size: sum(data.topics.map((entry) => entry.size)) },
  ...data.topics
    .map((entry) => ({ ...entry, parent: LIST_ROOT.id }))
    .sort((a, b) => b.share - a.share),
];

// Topics come depth first and the largest first, so a parent is known before its children.
// An only child is passed over, and its id leads to the topic that stands for it.
const topics = new Map();
const depths = new Map();
for (const entry of entries) {
  const parent = topics.get(entry.parent) ?? null;
  depths.set(entry.id, (depths.get(entry.parent) ?? -1) + 1);
  if (entry.passed) {
    topics.set(entry.id, parent);
    continue;
  }
  const topic = {
    ...entry,
    parent,
    level: parent ? parent.level + 1 : 0,
    hue: parent?.parent ? parent.hue : HUES[(parent?.children.length ?? 0) % HUES.length],
    words: entry.words.map(([mode, words]) => [mode, spelled(words)]),
    labels: spelled(entry.labels),
    children: [],
    members: [],
    mixedIn: [], // The items that have a share of it. In a tree, those are none of its members.
  };
  parent?.children.push(topic);
  topics.set(topic.id, topic);
}
const root = topics.get(entries[0].id);
const shownTopics = [...new Set(topics.values())];

function shotOf(row) {
  if (!data.shots?.[row]) return null;
  const [at, start, end] = data.shots[row];
  const [video, address] = data.videos[at];
  return { video, start, end, link: `${address}#t=${start}` };
}

const items = data.items.id.map((id, row) => {
  const field = (name) => data.items[name]?.[row] ?? null;
  const path = ancestry(topics.get(field("path").at(-1)));
  const item = {
    id,
    row,
    path,
    leaf: path.at(-1),
    picture: field("picture"),
    shot: shotOf(row),
    label: field("label"),
    time: field("time"),
    place: field("place"),
    event: field("event"),
    snippet: field("snippet"),
    typicality: field("typicality"),
    fit: field("typicality").at(-1),
    agreement: field("agreement"),
    suggestions: spelled(field("suggestions")),
    concepts: spelled(field("concepts") ?? []),
    similar: field("similar"),
    mixture: new Map((field("mixture") ?? field("also"))
      ?.map(([topic, share]) => [topics.get(topic), share])),
  };
  for (const topic of path) topic.members.push(item);
  for (const topic of item.mixture.keys()) topic.mixedIn.push(item);
  return item;
});
const itemsById = new Map(items.map((item) => [item.id, item]));

const isSample = items.length < root.size;
const hasPictures = data.pictures.files > data.pictures.missing;
const hasAgreement = items.some((item) => item.agreement != null);

const wordsIn = (mode, item) => mode.rows[item.row].map((word) => data.words[word]);

/** The item's tags, or else its commonest words. */
function wordsOf(item) {
  const having = data.modes.filter((mode) => mode.rows[item.row].length);
  const mode = having.find((each) => each.kind === "tags") ?? having[0];
  return mode ? wordsIn(mode, item) : [];
}

/** In a list, that is the item's proportion of the topic, or at the root of its largest one. */
const typicalityOf = (item, topic) => (isList
  ? item.mixture.get(topic.parent ? topic : item.leaf) ?? null
  : item.typicality[depths.get(topic.id)]);

function typicalFirst(list, topic) {
  const score = (item) => typicalityOf(item, topic) ?? -2;
  return [...list].sort((a, b) => score(b) - score(a));
}

const membersOf = (topic) => (topic.ranked ??= typicalFirst(topic.members, topic));

/** Typical items that span a topic: its subtopics take turns, the large ones more often. */
function examplesOf(topic, wanted) {
  if (isList && topic.parent) return typicalFirst(topic.mixedIn, topic).slice(0, wanted);
  if (!topic.children.length) return membersOf(topic).slice(0, wanted);
  const turns = new Map();
  // What is typical of the root is merely bland, so there each branch ranks its own.
  return (topic.parent ? membersOf(topic) : topic.children.flatMap(membersOf))
    .map((item) => {
      const child = item.path[topic.level + 1];
      turns.set(child, (turns.get(child) ?? 0) + 1);
      return [item, turns.get(child) / child.size];
    })
    .sort((a, b) => a[1] - b[1])
    .slice(0, wanted)
    .map(([item]) => item);
}

const figureOf = (topic) =>
  (isList && topic.parent ? finePercent(topic.share) : number(topic.size));
const itemLink = (item) => `#item/${encodeURIComponent(item.id)}`;
