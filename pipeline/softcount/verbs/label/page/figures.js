// The side panel: how good the model is, each class's figures, and the full job.
"use strict";

const PLOT = { left: 34, right: 334, top: 8, bottom: 108 };
const FEWEST_JUDGED = 12; // labels
const WIDEST_ADVISED = 0.5; // A wider interval is no ground for stopping.
let figures = { latest: null, curve: [], cautions: [] };
let opened = null; // the name of the class whose recall and actions are shown

const range = ([, low, high]) => `${Math.round(100 * low)}–${percent(high)}`;

function drawFigures() {
  if (!state.classes.some((one) => one.name === opened)) opened = null;
  const { latest, curve, cautions } = figures;
  const estimateIn = (point) => (opened === null ? point.score : own(point.recall, opened));
  const estimate = latest && estimateIn(latest);
  const measure = latest ? latest.measure[0].toUpperCase() + latest.measure.slice(1) : "How good it is";
  write("measure", opened === null ? measure : `Recall of ${opened}`);
  write("activity", state.isPreparing ? "reading the sample…" : state.isJudging && latest ? "updating…" : "");

  const parts = estimate ? [element("strong", {}, percent(estimate[0])), element("span", {}, `95% interval ${range(estimate)}`)] : [];
  rebuild("score", parts);
  if (estimate) {
    const advice = opened === null && estimate[2] - estimate[1] <= WIDEST_ADVISED ? ` Stop if ${percent(estimate[1])} is good enough.` : "";
    write("basis", `By ${counted(latest.check_rows, "check row")} among ${counted(latest.labels, "label")}.${advice}`);
  } else if (latest) {
    write("basis", "No check row has this class yet.");
  } else if (state.isJudging && state.labels >= FEWEST_JUDGED) {
    write("basis", "The check rows are judging the model.");
  } else {
    write("basis", "Every third row is a check row, drawn at random. They start to tell after a dozen labels.");
  }
  drawCurve(curve.filter(estimateIn).map((point) => [point.labels, ...estimateIn(point)]));
  const problem = state.problem ? [`The model could not be updated: ${state.problem}`] : [];
  rebuild("findings", [...problem, ...cautions, ...(latest?.findings ?? [])].map((text) => element("li", {}, text)));
  rebuild("classes", state.classes.map(classItem));
  byId("class-section").hidden = !state.classes.length;
  byId("class-section").classList.toggle("without-shares", state.form === "entities");
  write("saved", `${counted(state.labels, "label")}, saved as ${state.source} in ${state.file}`);
}

// A class may be called "constructor".
const own = (byClass, name) => (byClass && Object.hasOwn(byClass, name) ? byClass[name] : null);

// Each point is [labels, value, low, high].
function drawCurve(points) {
  byId("curve").classList.toggle("empty", points.length < 2);
  if (points.length < 2) return;
  const [first, last] = [points[0], points.at(-1)];
  const x = (labels) => PLOT.left + ((PLOT.right - PLOT.left) * (labels - first[0])) / (last[0] - first[0]);
  const y = (share) => PLOT.bottom - (PLOT.bottom - PLOT.top) * share;
  const through = (some, at) => some.map((point) => `${x(point[0]).toFixed(1)} ${y(point[at]).toFixed(1)}`).join("L");
  byId("curve").setAttribute("aria-label", `From ${percent(first[1])} at ${first[0]} labels to ${percent(last[1])} at ${last[0]}`);
  rebuild("curve", [
    ...[0, 0.5, 1].flatMap((share) => [
      element("line", { x1: PLOT.left, x2: PLOT.right, y1: y(share), y2: y(share) }),
      element("text", { x: PLOT.left - 6, y: y(share) + 3, class: "end" }, percent(share)),
    ]),
    element("path", { class: "band", d: `M${through(points, 3)}L${through(points.toReversed(), 2)}Z` }),
    element("path", { class: "trace", d: `M${through(points, 1)}` }),
    element("circle", { cx: x(last[0]), cy: y(last[1]), r: 3.5 }),
    element("text", { x: PLOT.left, y: PLOT.bottom + 17 }, number(first[0])),
    element("text", { x: PLOT.right, y: PLOT.bottom + 17, class: "end" }, counted(last[0], "label")),
  ]);
}

function classItem({ name, number: id, rows, since }) {
  const figure = (title, estimate) =>
    estimate
      ? element("span", {}, element("span", { class: "unseen" }, title), percent(estimate[0]), element("small", {}, range(estimate)))
      : element("span", { class: "quiet", "aria-hidden": "true" }, "–");
  const toggle = () => {
    opened = opened === name ? null : name;
    drawFigures();
  };
  const line = element(
    "button",
    { id: `class-${id}`, class: `class-line ${colourOf(name)}`, "aria-expanded": String(opened === name), click: toggle },
    element("span", { class: "name", title: name }, element("bdi", {}, name)),
    element("span", {}, number(rows), element("span", { class: "unseen" }, " labels")),
    figure("recall ", own(figures.latest?.recall, name)),
    figure("share ", own(figures.latest?.shares, name)),
  );
  const action = (title, kind, click) => element("button", { id: `action-${kind}`, click }, title);
  const actions = opened === name && element(
    "div",
    { class: "actions" },
    action("Find more", "find", () => enter({ kind: "find", name })),
    rows > 0 && action("Its rows", "earlier", () => enter({ kind: "earlier", name })),
    since > 0 && action("Earlier rows", "before", () => enter({ kind: "may_belong", name })),
    action("Change…", "change", () => openEditor(name)),
  );
  return element("li", {}, line, actions);
}

function drawRun({ run, folder }) {
  const isRunning = run.state === "running";
  write("run", `${run.has_results ? "Run again" : "Run"} on all ${counted(state.corpusRows, "row")}`);
  byId("run").disabled = isRunning || !state.hasModel;
  byId("run-progress").hidden = !isRunning;
  if (run.done === null) byId("run-progress").removeAttribute("value");
  else byId("run-progress").value = run.done;
  const texts = { none: "", running: `Running: ${run.text || "starting"}`, failed: `It failed: ${run.text}`, finished: `The run is in ${folder}` };
  write("run-state", texts[run.state]);
  byId("results").hidden = !run.has_results;
}
