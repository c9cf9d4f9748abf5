// Items as cards, and grids of them that grow as they are read.

const BATCH = 48;

function pictureFrame(item, alt = "") {
  if (hasPicture(item)) return h("span.picture", null, imageOf(item, alt));
  return h("span.picture.missing", null, item.picture ? "Picture missing" : "No picture");
}

/** Opens a shot's video at its start, in a tab of its own. */
function playLink({ video, start, link }, selector, ...children) {
  const title = `Play ${video} from ${clock(start)}`;
  return h(selector, { href: link, target: "_blank", title, "aria-label": title }, children);
}

const playBadge = (shot) => shot && playLink(shot, "a.play", clock(shot.start));

function card(item, note) {
  const words = wordsOf(item).slice(0, 14).join(", ");
  const remark = note && h("span.note", null, note);
  if (!item.picture || (!hasPictures && item.snippet)) {
    const labelled = item.label && !item.id.includes(item.label);
    return h("li", null, h("a.card.document", { href: itemLink(item) },
      h("span.excerpt", { dir: "auto" }, item.snippet || words || "No words"),
      h("span.source", { dir: "auto" }, labelled ? `${item.label} · ${item.id}` : item.id),
      remark), playBadge(item.shot));
  }
  const caption = words || item.snippet;
  const shown = item.suggestions.slice(0, 3).map(([word]) => word).join(", ");
  const guess = item.concepts.length && shown ? `${shown}?` : data.modes.length > 0 && "untagged";
  return h("li", null, h("a.card", { href: itemLink(item), title: item.id },
    pictureFrame(item, item.id),
    caption
      ? h("span.caption", { dir: "auto" }, caption)
      : guess && h("span.caption.untagged", null, guess),
    remark), playBadge(item.shot));
}

/** `note(item)` is an optional line under each card. */
function grid(list, note, { grows = true } = {}) {
  const cards = h(data.pictures.files ? "ul.cards" : "ul.cards.documents");
  const more = h("button.button.more", { type: "button", onclick: showMore });
  // Scrolling adds a few batches and then waits for a click, so that the footer stays in reach.
  const watcher = new IntersectionObserver((entries) => {
    if (entries.at(-1).isIntersecting && cards.children.length < 4 * BATCH) extend(BATCH);
  }, { rootMargin: "200px" });

  function extend(wanted) {
    const shown = cards.children.length;
    cards.append(...list.slice(shown, shown + wanted).map((item) => card(item, note?.(item))));
    const left = list.length - cards.children.length;
    more.textContent = `Show more (${number(left)} left)`;
    more.hidden = left === 0;
  }

  function showMore() {
    const shown = cards.children.length;
    extend(Math.max(BATCH, Math.min(shown, 10 * BATCH)));
    cards.children[shown]?.firstChild.focus({ preventScroll: true });
  }

  extend(grows ? BATCH : BATCH / 2);
  if (grows) watcher.observe(more);
  return h("div.grid", null, cards, more);
}
