// The run: a timeline, a cursor that steps through it, and the machine at the cursor.

/**
 * @param {Recording} run
 * @param {Pool[]} pools
 * @returns {View}
 */
function runView(run, pools) {
  const replay = new Replay(run);
  const last = run.steps.length - 1;
  const timeline = new Timeline(replay, go);
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": say("Event"), input: () => go(slider.valueAsNumber) });
  const now = h("div", { class: "now", "aria-live": "polite" });
  const heading = h("h2");
  const axes = h("div", { class: "choice" });
  const panels = h("div", { class: "panels" });
  let at = 0;
  let selected = replay.tasks[0];

  /** @param {number} step */
  function go(step) {
    at = clamp(step, 0, last);
    const { subject, changes = [], in: running } = run.steps[at];
    selected = [subject, changes[0]?.lane, running].find((lane) => run.lanes[lane]?.kind === "task") ?? selected;
    draw();
  }

  /**
   * Goes to the nearest event of the selected slot.
   * @param {1 | -1} direction
   */
  function follow(direction) {
    let step = at + direction;
    while (run.steps[step] && run.steps[step].subject !== selected) step += direction;
    if (run.steps[step]) go(step);
  }

  /** @param {number} lane */
  function select(lane) {
    selected = lane;
    draw();
  }

  /** @param {boolean} timed */
  function useAxis(timed) {
    timeline.useAxis(timed);
    draw();
  }

  function draw() {
    const { cycle, time } = run.steps[at];
    slider.valueAsNumber = at;
    timeline.show(at);
    fill(heading, say("Timeline"), " ", !timeline.axis.timed && h("span", { class: "hint" }, say("not to scale")));
    fill(axes, ...[false, true].map((timed) => h("button", {
      type: "button", "data-key": `axis-${timed}`, "aria-pressed": String(timed === timeline.axis.timed), click: () => useAxis(timed),
      title: say(timed ? "Widths are to scale (T)" : "Every event has the same width (T)"),
    }, say(timed ? "By time" : "By event"))));
    fill(now,
      h("strong", {}, replay.sentence(at)),
      h("span", {}, say("event {0} of {1} · cycle {2} · {3}", count(replay.number(at)), count(run.events), count(cycle), duration(time, 1))));
    const scrolled = panels.querySelector(".scroll")?.scrollTop ?? 0;
    const tasks = replay.tasks.length > 0;
    fill(panels,
      tasks && h("div", {}, slotsPanel(replay, pools, at, selected, select), run.header.length > 0 && queuesPanel(replay, at)),
      h("div", {}, tasks && headerPanel(replay, at, selected), outputPanel(replay, at, go)));
    const [slots, row] = [panels.querySelector(".scroll"), panels.querySelector("tr.selected")];
    if (!slots || !(row instanceof HTMLElement)) return;
    slots.scrollTop = scrolled;
    scrollWithin(slots, row.offsetTop, row.offsetHeight);
  }

  const keys = {
    Home: () => go(0), End: () => go(last),
    ArrowLeft: () => go(at - 1), ArrowRight: () => go(at + 1),
    PageUp: () => go(at - 1), PageDown: () => go(at + 1),
    "Shift+ArrowLeft": () => follow(-1), "Shift+ArrowRight": () => follow(1),
    "+": () => timeline.zoom(2), "=": () => timeline.zoom(2), "-": () => timeline.zoom(1 / 2), 0: () => timeline.zoom(0),
    t: () => useAxis(!timeline.axis.timed),
  };
  const element = h("div", { class: "run" },
    run.outcome.diagnosis && h("p", { class: "notice bad" }, run.outcome.diagnosis),
    replay.gap >= 0 && h("p", { class: "notice" }, say(
      "This run is summarised. You can step through the first {0} and the last {1} of its {2} events. Between them, on the tinted ground, a thicker bar is a larger share of each {3}.",
      count(replay.gap), count(last - replay.gap), count(run.events), duration(run.bucket))),
    h("section", { class: "card" },
      h("div", { class: "toolbar" },
        heading,
        legend({ task: "running", queued: "queued", waiting: "waiting", exception: "handler" },
          `↓ ${say("spawn or wake")}`, `○ ${say("output or pin")}`),
        axes,
        h("div", { class: "choice" },
          button("−", say("Zoom out (−)"), keys["-"]), button("+", say("Zoom in (+, or Ctrl and the wheel)"), keys["+"]),
          button(say("All"), say("Show the whole run (0)"), keys[0]))),
      timeline.element),
    h("section", { class: "card stepper" },
      h("div", { class: "choice" },
        button("⇤", say("First event (Home)"), keys.Home), button("←", say("Previous event (←)"), keys.ArrowLeft),
        button("→", say("Next event (→)"), keys.ArrowRight), button("⇥", say("Last event (End)"), keys.End)),
      now, slider),
    panels,
    h("p", { class: "hint" }, say("← → step · Shift with them follows the selected slot · + − zoom · drag the timeline to move it")));

  // A failure is best understood from its end.
  if (run.outcome.exitCode) {
    const inPhase = (/** @type {Phase} */ phase) => replay.tasks.find((lane) => replay.phase(lane, last) === phase);
    [at, selected] = [last, inPhase("running") ?? inPhase("pre-empted") ?? inPhase("parked") ?? selected];
  }
  const setPlace = (/** @type {number} */ n) => go(lastPassing(last + 1, (i) => replay.number(i) <= n));
  return { element, draw, keys, place: { get: () => replay.number(at), set: setPlace } };
}
