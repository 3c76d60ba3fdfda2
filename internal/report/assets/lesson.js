// The lesson, a screen at a time.

/**
 * @param {Lesson} lesson
 * @returns {View}
 */
function lessonView(lesson) {
  const element = h("div", { class: "lesson" });
  let at = 0;

  /** @param {number} screen */
  function go(screen) {
    at = clamp(screen, 0, lesson.screens.length - 1);
    const contents = lesson.screens.map((s, i) => h("li", {},
      h("button", { type: "button", "data-key": `screen-${i}`, "aria-current": i === at, click: () => go(i) }, s.title)));
    const turn = (/** @type {string} */ label, /** @type {number} */ by) => h("button", {
      type: "button", "data-key": `turn${by}`, disabled: !lesson.screens[at + by], click: () => go(at + by),
    }, label);
    fill(element,
      h("ol", { class: "contents" }, ...contents),
      h("article", { class: "card" },
        h("h2", {}, lesson.screens[at].title),
        ...lesson.screens[at].blocks.map(lessonBlock),
        h("div", { class: "toolbar" }, turn(`← ${say("Back")}`, -1), turn(`${say("Next")} →`, 1))));
  }

  const [back, next] = [() => go(at - 1), () => go(at + 1)];
  return {
    element,
    draw: () => go(at),
    keys: { ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next },
    place: { get: () => at + 1, set: (n) => go(n - 1) },
  };
}

/** @param {Block} block */
function lessonBlock({ prose: text = "", listing, table: rows }) {
  if (rows) return table(rows.headings, rows.rows);
  if (!listing) return h("p", {}, ...prose(text));
  return h("figure", {},
    listing.caption && h("figcaption", {}, listing.caption),
    h("pre", {}, ...listing.lines.map((line) => h("div", { "data-line": line.number ?? false }, line.text || " "))));
}
