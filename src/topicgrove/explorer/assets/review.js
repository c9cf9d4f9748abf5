// What a curator checks: items in the wrong topic, and items with the wrong words.

const lowestFirst = (field) => (topic) =>
  topic.members.filter((item) => item[field] != null).sort((a, b) => a[field] - b[field]);

const REVIEWS = {
  fit: {
    name: "Worst fit",
    title: "Items that fit their topic worst",
    about: "the least like the rest of their topic come first",
    offered: true,
    list: lowestFirst("fit"),
    note: (item) => [h("b", null, `fit ${decimal(item.fit)}`), ` in ${item.leaf.name}`],
  },
  agreement: {
    name: "Doubtful words",
    title: "Words that disagree with their picture",
    about: "the likeliest to be wrongly tagged come first",
    offered: hasAgreement,
    list: lowestFirst("agreement"),
    note: (item) => [
      h("b", null, `agreement ${decimal(item.agreement)}`),
      item.suggestions.length > 0 && [
        h("br"),
        `suggested: ${item.suggestions.slice(0, 2).map(([word]) => word).join(", ")}`,
      ],
    ],
  },
};

for (const [name, review] of Object.entries(REVIEWS).filter(([, each]) => each.offered)) {
  addView(name, {
    tab: review.name,
    find: () => review.list(root),
    title: () => review.name,
    moves: () => ({ up: topicLink(root) }),
  });
  addPanel(name, (list) => h("div.topic-top", null,
    heading([root], review.title, count(list.length, "item"), review.about),
    exportButton(name, root, () => list)));
  addPanel(name, (list) => grid(list, review.note));
}
