// A topic's items, which end its view.

addPanel("topic", (topic) => !isList && topic.mixedIn.length > 0 &&
  section("also",
    { title: "Also in this topic", hint: "Items of other topics that have a large share of it" },
    grid(topic.mixedIn.toSorted((a, b) => b.mixture.get(topic) - a.mixture.get(topic)),
      shareNote(topic), { grows: false })));

addPanel("topic", (topic) => {
  const orders = [
    { name: "Most typical", list: membersOf, note: shareNote(topic) },
    ...Object.values(REVIEWS).filter((review) => review.offered),
  ];
  const body = h("div");
  let listed;
  const buttons = orders.map((order) =>
    h("button", { type: "button", onclick: () => show(order) }, order.name));
  function show(order) {
    listed = order.list(topic);
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", orders[at] === order));
    body.replaceChildren(listed.length ? grid(listed, order.note) : empty("No items to show."));
  }
  show(orders[0]);
  const held = topic.members.length;
  return section("members",
    {
      title: isList && topic.parent ? "Items in which it is the largest"
        : held < topic.size ? "Sampled items" : "All items",
      hint: held < topic.size
        ? `A sample of ${number(held)} of ${number(topic.size)}; topicgrove items lists them all`
        : count(held, "item"),
      tools: [
        h("div.switch", { role: "group", "aria-label": "Order" }, buttons),
        exportButton(`topic-${topic.id}`, topic, () => listed),
      ],
    },
    body);
});
