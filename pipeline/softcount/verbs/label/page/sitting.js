// Which rows are being worked through, sending each answer, and the keys.
"use strict";

const POLL = 1000; // milliseconds

// `next` and `checks` get each row with the reply to the last answer. The other kinds work through a list of `rows`.
let mode = { kind: "next" };
let isBusy = false;
let troubleIsPolling = false;
let drawnFor = null; // what the figures were last fetched for

const isListed = () => !["next", "checks"].includes(mode.kind);

function describeMode() {
  const place = `${number(mode.done + 1)} of ${number(mode.done + mode.rows?.length)}`;
  if (mode.kind === "search") return `${counted(mode.matches, "row")} with “${isolated(mode.text)}” · ${number(mode.done + 1)}`;
  if (mode.kind === "find") return `Finding more of ${isolated(mode.name)}`;
  if (mode.kind === "earlier") return `${mode.name ? `Labelled ${isolated(mode.name)}` : "Earlier rows"}, the latest first · ${number(mode.done + 1)}`;
  if (mode.kind === "doubtful") return `The model doubts this label · ${place}`;
  if (mode.kind === "may_belong") return `${row.reason === "check" ? "An earlier check row. Is it" : "Might this be"} ${isolated(mode.name)}? · ${place}`;
  return null;
}

function describeEnd() {
  if (!isListed()) return "Every row has been answered.";
  const none = {
    search: mode.matches ? "Every row with that text has been answered." : "No row has that text.",
    doubtful: "The model doubts no label at present.",
  };
  return `${(!mode.done && none[mode.kind]) || "There are no more rows of this kind."} Press Enter to go on labelling.`;
}

// One thing is done at a time, so that a key never answers a row which has not been seen. A failure moves nothing on.
async function attempt(failure, work) {
  if (isBusy) return;
  isBusy = true;
  document.body.setAttribute("aria-busy", "true");
  try {
    await work();
    showTrouble("");
  } catch (error) {
    showTrouble(`${failure} ${error.message}`);
  } finally {
    isBusy = false;
    document.body.removeAttribute("aria-busy");
  }
}

function showTrouble(message, isPolling = false) {
  troubleIsPolling = isPolling;
  write(byId("edit").open ? "edit-trouble" : "trouble", message);
  if (!message) write("trouble", "");
  byId("trouble").hidden = !byId("trouble").textContent;
}

async function send(name, fields) {
  const reply = await request(name, fields);
  takeState(reply.state);
  return reply;
}

function takeState(latest) {
  state = latest;
  byId("undo").disabled = !state.canUndo;
  drawChoices();
  drawFigures();
}

async function load(wanted) {
  const { kind, name, text } = wanted;
  let reply;
  if (kind === "next" || kind === "checks") reply = await send("next", { only_checks: kind === "checks" });
  else reply = await send(kind, { name, text, skip: kind === "earlier" ? wanted.kept : undefined });
  mode = { done: 0, kept: 0, ...wanted, rows: reply.rows, matches: reply.matches };
  for (const button of document.querySelectorAll("[data-mode]")) button.setAttribute("aria-pressed", button.dataset.mode === kind);
  if (kind !== "search") byId("query").value = "";
  showRow(reply.rows[0] ?? null);
}

function enter(wanted) {
  return attempt("The rows could not be fetched.", async () => {
    await load(wanted);
    if (wanted.kind === "may_belong") byId("offer").hidden = true;
    byId("text").focus({ preventScroll: true });
    scrollTo(0, 0);
  });
}

// A `label` of null skips the row.
async function save(label) {
  const isSame = row.label !== null && (label === null || JSON.stringify(label) === JSON.stringify(row.label));
  const then = isListed() ? null : mode.kind === "checks" ? "check" : "next";
  const reply = await send("answer", { key: row.key, label: isSame ? null : label, then });
  const names = state.form === "entities" ? counted(label?.length ?? 0, "span") : [label].flat().join(", ") || "no label";
  write("said", isSame ? "Kept as it was." : label === null ? "Skipped." : `Saved: ${isolated(names)}.`);
  if (!isListed()) return showRow(reply.rows[0] ?? null);

  mode.rows.shift();
  mode.done += 1;
  mode.kept += isSame || !mode.name || [label].flat(2).includes(mode.name) ? 1 : 0;
  showRow(mode.rows[0] ?? null);
  if (!row && ["search", "find", "earlier"].includes(mode.kind)) await load(mode);
}

const answer = (label) => row && attempt("That answer is not saved.", () => save(label));

function confirmRow() {
  if (!row && isListed()) enter({ kind: "next" });
  else if (answerInHand() !== null) answer(answerInHand());
}

function choose({ name, isNew }) {
  return attempt("That answer is not saved.", async () => {
    if (isNew) {
      name = (await send("add_class", { name })).name;
      write("offered", name);
      byId("offer").hidden = !state.labels;
    }
    if (!row) showRow(null);
    else if (state.form === "classes") await save(name);
    else toggle(name);
  });
}

function undo() {
  return attempt("Nothing was undone.", async () => {
    const { what, rows } = await send("undo");
    write("said", what ? `Undid ${what}.` : "There is nothing to undo.");
    if (!rows.length) return what && load({ kind: "next" });
    if (isListed()) Object.assign(mode, { rows: [...rows, ...mode.rows], done: Math.max(mode.done - 1, 0), kept: Math.max(mode.kept - 1, 0) });
    showRow(rows[0]);
  });
}

function openEditor(name) {
  const others = state.classes.filter((one) => one.name !== name);
  const rows = counted(state.classes.find((one) => one.name === name).rows, "row");
  write("edited", name);
  write("edit-trouble", "");
  write("deleting", state.form === "classes" ? `Its ${rows} will be offered again.` : `It will be taken off ${rows}.`);
  byId("new-name").value = name;
  byId("target").replaceChildren(...others.map((one) => element("option", { value: one.name }, one.name)));
  byId("merge").hidden = !others.length;
  byId("edit").showModal();
}

function onSubmit(id, act) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

function changeClass(action, to) {
  return attempt("Nothing was changed.", async () => {
    await send(action, { name: byId("edited").textContent, to });
    byId("edit").close();
    byId("offer").hidden = true;
    await load({ kind: "next" });
    byId("text").focus({ preventScroll: true });
  });
}

function onKeyWhileTyping(event) {
  const offered = choices(), step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && !byId("name").value.trim()) confirmRow();
  else if (event.key === "Enter") choose(offered[active]);
  else if (event.key === "Escape") clearName();
  else if (step && offered.length) active = (active + step + offered.length) % offered.length;
  else return false;
  drawChoices();
  byId(`choice-${active}`)?.scrollIntoView({ block: "nearest" });
  return true;
}

// Returns whether the key was ours.
function onKey(event) {
  const { key, target } = event, isModified = event.ctrlKey || event.metaKey;
  if (byId("edit").open || event.isComposing) return false;
  if (key === "Enter" && event.repeat) return true;
  if (target === byId("name")) return onKeyWhileTyping(event);
  if (target === byId("query")) return key === "Escape" && (byId("text").focus(), true);
  if (target.matches("button, a") && (key === "Enter" || key === " ")) return false;
  if (state.form === "entities" && row && /^Arrow(Left|Right)$/.test(key) && !isModified) return moveSelection(event), true;
  if (isModified ? key !== "z" : event.altKey) return false;

  const digit = /^\d$/.test(key) ? key : /^\p{L}$/u.test(key) ? null : event.code.match(/^Digit(\d)$/)?.[1]; // on any layout
  const actions = {
    Enter: confirmRow,
    ".": () => answer(null),
    Backspace: undo,
    Delete: () => selection && unmark(selection),
    Escape: () => (selection ? ((selection = null), getSelection().removeAllRanges(), drawRow()) : isListed() && enter({ kind: "next" })),
    "/": () => byId("query").select(),
  };
  const numbered = digit && state.classes[KEYS.indexOf(digit)];
  const action = isModified ? undo : Object.hasOwn(actions, key) ? actions[key] : digit && (() => numbered && choose(numbered));
  if (action && !event.repeat) action();
  if (!action && (/^\S$/u.test(key) || key === "Process" || key === "Dead")) byId("name").focus(); // The letter goes there.
  return Boolean(action);
}

async function poll() {
  try {
    const reply = await request("progress");
    if (!isBusy) takeState(reply.state);
    drawRun(reply);
    const wanted = JSON.stringify([state.verdicts, state.isJudging, state.canUndo, state.classes.map((one) => one.name)]);
    if (wanted !== drawnFor) {
      figures = await request("figures");
      drawnFor = wanted;
      drawFigures();
    }
    if (troubleIsPolling) showTrouble("");
  } catch (error) {
    if (byId("trouble").hidden) showTrouble(error.message, true);
  }
  setTimeout(poll, POLL);
}

document.addEventListener("keydown", (event) => onKey(event) && event.preventDefault());
// After a click, Enter still confirms the row, and does not press that button again.
document.addEventListener("click", (event) => event.detail && !byId("edit").open && event.target.closest("button")?.blur());
for (const button of document.querySelectorAll("[data-mode]")) button.addEventListener("click", () => enter({ kind: button.dataset.mode }));
byId("confirm").addEventListener("click", confirmRow);
byId("skip").addEventListener("click", () => answer(null));
byId("undo").addEventListener("click", undo);
byId("accept-offer").addEventListener("click", () => enter({ kind: "may_belong", name: byId("offered").textContent }));
byId("decline-offer").addEventListener("click", () => (byId("offer").hidden = true));
byId("close-edit").addEventListener("click", () => byId("edit").close());
byId("run").addEventListener("click", () => attempt("The job was not started.", async () => drawRun(await send("run"))));
onSubmit("search", () => enter(byId("query").value.trim() ? { kind: "search", text: byId("query").value } : { kind: "next" }));
onSubmit("rename", () => changeClass("rename_class", byId("new-name").value));
onSubmit("merge", () => changeClass("merge_classes", byId("target").value));
onSubmit("delete", () => changeClass("delete_class"));

attempt("No row could be fetched.", () => load(mode)).then(poll);
