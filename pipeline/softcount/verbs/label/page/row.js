// The row on show, and the answer that is being put together for it.
"use strict";

const KEYS = "1234567890";
const MANY_CLASSES = 12;
const REASONS = {
  check: "Check row · drawn at random to measure the model, so no guess is shown",
  unsure: "The model would learn from this one",
  typical: "Typical of a part of the corpus",
  likely: "Likely to be of the class",
  searched: "Found by a search",
  model: "First labelled by a language model",
};
const HINTS = {
  classes: "Press a class's number, or type its name.",
  "multi-label": "Press a number or type a name to turn a label on or off, then Enter.",
  entities: "Select text, or use ← → (Shift adds words, Alt characters), then press a number. A click or Delete unmarks.",
};

let row = null;
let draft = []; // the labels that are on, or the spans in UTF-16 units
let selection = null;
let active = 0; // the choice that Enter takes while a name is being typed

function showRow(shown) {
  row = shown;
  const start = row?.label ?? row?.guess?.label ?? [];
  draft = state.form === "classes" ? [] : state.form === "entities" ? converted(start, row?.text, inUnits) : [...start];
  selection = null;
  getSelection().removeAllRanges();
  clearName();
  drawRow();
  byId("text").scrollTop = 0;
  if (byId("text").scrollHeight > byId("text").clientHeight) {
    byId("card").dataset.tall = ""; // for the rest of the sitting
    byId("text").focus({ preventScroll: true }); // so that Space and the arrows scroll it
  }
  byId("text").querySelector(".sought")?.scrollIntoView({ block: "nearest" });
  write("spoken", row ? `${row.text.slice(0, 1000)} ${byId("guess").textContent}` : byId("text").textContent);
}

function drawRow() {
  byId("card").className = !row ? "empty" : row.reason === "check" ? "check" : "";
  byId("text").classList.toggle("long", row?.text.length > 600);
  write("reason", row ? describeMode() ?? REASONS[row.reason] ?? "" : "");
  write("place", row?.id ? `id ${row.id}` : "");
  if (row) drawText(row.text, marks(), selection);
  else byId("text").replaceChildren(describeEnd());
  const cells = (row?.columns ?? []).map(([name, cell]) => element("div", {}, element("dt", {}, name), element("dd", { dir: "auto" }, cell)));
  byId("columns").replaceChildren(...cells);
  byId("guess").replaceChildren(...describeGuess());
  drawChoices();
}

function marks() {
  if (state.form === "entities") {
    const isGuessed = (span) => row.guess && converted(row.guess.label, row.text, inUnits).some((one) => `${one}` === `${span}`);
    return draft.map((span) => {
      const style = `entity ${colourOf(span[2])}${isGuessed(span) ? " guessed" : ""}`;
      const click = () => getSelection().isCollapsed && unmark(span);
      return [span[0], span[1], { class: style, "data-name": span[2], click }];
    });
  }
  if (mode.kind === "search") return placesOf(row.text, [mode.text], false).map((place) => [...place, { class: "sought" }]);
  const style = `telling ${colourOf([row.guess?.label].flat()[0])}`;
  return placesOf(row.text, row.guess?.words ?? [], true).map((place) => [...place, { class: style }]);
}

function describeGuess() {
  const said = row?.label ?? row?.guess?.label;
  if (said === undefined || said === null) return [];
  const lead = row.label === null ? "Guess" : "Labelled";
  if (state.form === "entities") return [element("span", { class: "quiet" }, `${lead}: ${counted(said.length, "span")}`)];
  const names = [said].flat().map((name) => element("bdi", { class: `name ${colourOf(name)}` }, name));
  const words = (row.guess?.words ?? []).flatMap((word, at) => [at ? ", " : "because of ", element("bdi", {}, word)]);
  return [element("span", { class: "quiet" }, `${lead} `), ...(names.length ? names : ["no label"]), " ", element("span", { class: "quiet" }, ...words)];
}

// Classes whose names hold every typed word, the closest first, and then the chance to add what was typed.
function choices() {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase().trim();
  const typed = byId("name").value.trim(), sought = plain(typed);
  const all = state.classes.map((one, at) => ({ ...one, key: KEYS[at] }));
  if (!typed) return all;
  const rank = ({ name }) => (name === typed ? 0 : plain(name) === sought ? 1 : plain(name).startsWith(sought) ? 2 : 3);
  const found = all.filter(({ name }) => sought.split(/\s+/).every((word) => plain(name).includes(word)));
  const exists = all.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
  return [...found.sort((one, other) => rank(one) - rank(other)), ...(exists ? [] : [{ name: typed, isNew: true }])];
}

function drawChoices() {
  const isTyping = byId("name").value.trim() !== "", offered = choices();
  active = Math.min(active, offered.length - 1);
  const guessed = [row?.guess?.label ?? []].flat(), given = state.form === "classes" ? [row?.label] : draft;
  const options = offered.map((choice, at) => {
    const styles = [choice.isNew ? "new" : colourOf(choice.name), isTyping && at === active && "active", guessed.includes(choice.name) && "guessed"];
    const attributes = {
      id: `choice-${at}`,
      role: "option",
      tabindex: offered.length > MANY_CLASSES ? -1 : null, // Typing reaches them sooner.
      class: styles.filter(Boolean).join(" "),
      title: choice.description || null,
      "aria-selected": String(given.includes(choice.name)),
      "aria-keyshortcuts": choice.key ?? null,
      mousedown: (event) => event.preventDefault(), // which would end the selection
      click: () => choose(choice),
    };
    const key = choice.key && !isTyping && element("kbd", { "aria-hidden": "true" }, choice.key);
    return element("button", attributes, key, choice.isNew && "Add ", element("bdi", {}, choice.name));
  });
  rebuild("choices", options);
  byId("choices").classList.toggle("many", state.classes.length > MANY_CLASSES);
  byId("choices").setAttribute("aria-multiselectable", String(state.form === "multi-label"));
  byId("name").setAttribute("aria-activedescendant", isTyping ? `choice-${active}` : "");
  byId("name").placeholder = state.classes.length ? "Type to find or add a class" : "Type a name for the first class";

  const confirming = state.form !== "classes" ? "Save" : row?.label ? "Keep" : "Accept";
  byId("confirm").firstChild.textContent = confirming;
  byId("confirm").disabled = answerInHand() === null;
  byId("skip").firstChild.textContent = row && row.label !== null ? "Next" : "Skip";
  byId("skip").disabled = !row;
  write("hint", state.classes.length ? HINTS[state.form] : "There are no classes yet. Type a name, and press Enter.");
}

function clearName() {
  byId("name").value = "";
  byId("name").blur();
  active = 0;
}

// What Enter would save, or null.
function answerInHand() {
  if (!row) return null;
  if (state.form === "classes") return row.label ?? row.guess?.label ?? null;
  return state.form === "entities" ? converted(draft, row.text, inCharacters) : draft;
}

function toggle(name) {
  if (state.form === "multi-label") {
    draft = draft.includes(name) ? draft.filter((one) => one !== name) : [...draft, name];
    write("said", `${name} is ${draft.includes(name) ? "on" : "off"}.`);
  } else if (selection && row.text.slice(...selection).trim()) {
    const marked = row.text.slice(...selection), start = selection[0] + marked.length - marked.trimStart().length;
    draft = [...draft.filter((span) => !overlaps(span, selection)), [start, start + marked.trim().length, name]];
    write("said", `Marked “${isolated(marked.trim())}” as ${name}.`);
    getSelection().removeAllRanges();
  } else {
    write("said", "Select some of the text first.");
  }
  clearName();
  drawRow();
}

const overlaps = (one, other) => one[0] < other[1] && other[0] < one[1];

function unmark(place) {
  draft = draft.filter((span) => !overlaps(span, place));
  drawRow();
}

function moveSelection(event) {
  const isRightToLeft = getComputedStyle(byId("text")).direction === "rtl";
  selection = movedSelection(row.text, selection, (event.key === "ArrowRight") !== isRightToLeft, event);
  getSelection().removeAllRanges();
  drawRow();
  byId("text").querySelector(".selected")?.scrollIntoView({ block: "nearest" });
  if (selection) write("spoken", row.text.slice(...selection));
}

// The browser's own selection is lost when a name is typed, so the page keeps it and then draws it itself.
document.addEventListener("selectionchange", () => {
  if (state.form === "entities" && row) selection = selectedInText() ?? selection;
});
byId("text").addEventListener("pointerdown", () => {
  selection = null;
  for (const drawn of byId("text").querySelectorAll(".selected")) drawn.className = "";
});
byId("name").addEventListener("focus", () => selection && drawRow());
byId("name").addEventListener("input", () => {
  active = 0;
  drawChoices();
});
