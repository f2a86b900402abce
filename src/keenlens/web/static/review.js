// The server owns the decisions. This page holds only where the user is: `view`.
import { $, element, finish, inTurn, post } from "./page.js";

const OUTCOMES = { keep: "kept", drop: "dropped", label: "labelled by hand", confirm: "confirmed proposal" };
// Single answers to ask for, at least and for each class, before grids are worth confirming.
const FIRST_QUESTIONS = 25;
const QUESTIONS_A_CLASS = 3;

let view = { queue: "findings", place: 0, current: 0, passed: [], unticked: [], answers: 0 };
let state = null;
const earlierViews = [];

async function step(changes = {}, request = {}) {
  const next = { ...view, current: 0, unticked: [], ...changes };
  // A picture left out of the grids is still asked about singly.
  const passed = next.passed.filter((entry) => entry.queue === next.queue).map((entry) => entry.row);
  state = await post("step", { queue: next.queue, place: next.place, passed, ...request });
  if (request.choices?.length) earlierViews.push(view);
  view = next;
  if (!state.card && view.queue === "grid" && state.unlabelled) return step({ queue: "question" });
  draw();
}

const pictures = () => state.card?.pictures ?? [];
const browsing = () => view.queue === "findings" || view.queue === "decided";
const passing = (rows) => [...view.passed, ...rows.map((row) => ({ row, queue: view.queue }))];

function draw() {
  const { card } = state;
  const grid = view.queue === "grid";
  $("name").textContent = state.name;
  for (const tab of document.querySelectorAll("[data-queue]")) {
    tab.ariaPressed = tab.dataset.queue === view.queue;
    tab.hidden = ["question", "grid"].includes(tab.dataset.queue) && !state.unlabelled;
  }
  for (const counter of document.querySelectorAll("[data-count]")) counter.textContent = state[counter.dataset.count];
  $("title").textContent = card?.title ?? "Nothing more here";
  $("place").textContent = card && browsing() ? `${view.place + 1} of ${state[view.queue]}` : "";
  $("message").textContent = !card
    ? "Press Finish, then train again."
    : state.classes.length < 2
      ? "Type its class below. Several names, separated by commas, add classes without labelling."
      : card.message;
  $("pictures").className = !grid && pictures().length <= 3 ? "large" : "";
  $("pictures").replaceChildren(...pictures().map(drawPicture));
  $("pictures").children[view.current]?.scrollIntoView({ block: "nearest" });
  $("classes").replaceChildren(...state.classes.map(drawClass));
  $("known").replaceChildren(...state.classes.map((value) => element("option", { value })));
  $("confirm").hidden = !grid;
  $("classes").hidden = $("drop").hidden = $("typed").hidden = grid || !card;
  $("keep").hidden = !browsing() || !card;
  $("skip").hidden = !card;
  $("back").hidden = !browsing();
  $("withdraw").hidden = !pictures()[view.current]?.action;
  $("undo").disabled = !state.can_undo;
}

function drawPicture(picture, index) {
  const ticked = !view.unticked.includes(picture.row);
  const src = `${$("pictures").className || "small"}/${picture.row}`;
  const figure = element("figure", { title: picture.path }, element("img", { src, alt: picture.path }));
  figure.classList.toggle("current", index === view.current && pictures().length > 1);
  figure.classList.toggle("off", !ticked || picture.action === "drop");
  figure.onclick = () => inTurn(() => (move(index - view.current), tick()));
  if (view.queue === "grid") {
    figure.append(element("input", { type: "checkbox", checked: ticked, tabIndex: -1 }));
  } else {
    const labels = picture.labels === null ? "unlabelled" : picture.labels.join(", ") || "no label";
    const details = element("div", { className: "faint" }, `${picture.path} · ${picture.size.join(" × ")}`);
    const outcome = picture.action ? ` (${OUTCOMES[picture.action]})` : "";
    figure.append(element("figcaption", {}, element("b", {}, labels), outcome, details));
  }
  return figure;
}

function drawClass(name, index) {
  const key = index < 9 ? [element("kbd", {}, index + 1), " "] : [];
  const button = element("button", { onclick: () => inTurn(() => label(name)) }, ...key, name);
  button.ariaPressed = pictures()[view.current]?.labels?.includes(name) ?? false;
  button.classList.toggle("suggested", state.card?.suggestion?.includes(name) ?? false);
  return button;
}

function move(by) {
  view = { ...view, current: Math.max(0, Math.min(pictures().length - 1, view.current + by)) };
  draw();
}

function tick() {
  if (view.queue !== "grid") return;
  const { row } = pictures()[view.current];
  const others = view.unticked.filter((other) => other !== row);
  view = { ...view, unticked: others.length < view.unticked.length ? others : [...others, row] };
  draw();
}

function choose(action, labels, stay = false) {
  const picture = pictures()[view.current];
  if (!picture || view.queue === "grid") return;
  const choices = [{ row: picture.row, action, labels }];
  if (view.queue === "question") {
    const answers = view.answers + 1;
    const taught = answers === Math.max(FIRST_QUESTIONS, QUESTIONS_A_CLASS * state.classes.length);
    return step({ answers, queue: taught ? "grid" : "question" }, { choices });
  }
  if (stay) return step({ current: view.current }, { choices });
  return step(view.current + 1 < pictures().length ? { current: view.current + 1 } : { place: view.place + 1 }, { choices });
}

function label(name) {
  if (name === undefined) return;
  if (!state.multi_label) return choose("label", [name]);
  const labels = pictures()[view.current]?.labels ?? [];
  return choose("label", labels.includes(name) ? labels.filter((other) => other !== name) : [...labels, name], true);
}

async function typeClass(text) {
  const names = state.classes.includes(text.trim()) ? [text] : text.split(",").filter((name) => name.trim());
  await step(view, { classes: names });
  if (names.length === 1) await label(state.named[0]);
}

const ACTIONS = {
  keep: () => choose("keep"),
  drop: () => choose("drop"),
  withdraw: () => choose(null, null, true),
  back: () => step({ place: Math.max(0, view.place - 1) }),
  skip: () => step(browsing() ? { place: view.place + 1 } : { passed: passing(state.card.rows) }),
  undo: () => step(earlierViews.pop() ?? view, { undo: true }),
  confirm() {
    const rows = state.card.rows.filter((row) => !view.unticked.includes(row));
    const choices = rows.map((row) => ({ row, action: "confirm", labels: state.card.suggestion }));
    return step({ passed: passing(view.unticked) }, { choices });
  },
  finish,
};
const press = (id) => ($(id).hidden || $(id).disabled ? null : ACTIONS[id]());
const open = (queue) => step({ queue, place: 0, passed: [] });
const across = () => getComputedStyle($("pictures")).gridTemplateColumns.split(" ").length;
const KEYS = {
  k: () => press("keep"),
  d: () => press("drop"),
  w: () => press("withdraw"),
  b: () => press("back"),
  s: () => press("skip"),
  u: () => press("undo"),
  enter: () => press("confirm"),
  f: () => open("findings"),
  l: () => open("question"),
  g: () => open("grid"),
  h: () => open("decided"),
  " ": tick,
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-across()),
  arrowdown: () => move(across()),
};

for (const id of Object.keys(ACTIONS)) $(id).onclick = () => inTurn(() => press(id));
for (const tab of document.querySelectorAll("[data-queue]")) tab.onclick = () => inTurn(() => open(tab.dataset.queue));
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === $("typed")) {
    const text = $("typed").value;
    if (key === "enter") inTurn(() => typeClass(text));
    if (key === "enter" || key === "escape") Object.assign($("typed"), { value: "" }).blur();
    return;
  }
  if (event.target.tagName === "BUTTON" && (key === "enter" || key === " ")) return;
  if (key === "n") $("typed").focus();
  else if (/^[1-9]$/.test(key)) inTurn(() => label(state.classes[key - 1]));
  else if (Object.hasOwn(KEYS, key)) inTurn(KEYS[key]);
  else return;
  event.preventDefault();
});

inTurn(async () => {
  await step();
  if (state.unlabelled > state.findings) await open("question");
});
