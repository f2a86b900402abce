// The server owns the decisions. This page holds the picture that is being edited: `card`.
import { $, element, finish, inTurn, post } from "./page.js";

const COLOURS = ["#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#d55e00", "#0072b2", "#999999"];
const OUTCOMES = { keep: "kept", drop: "dropped", label: "labelled", confirm: "labelled from a proposal" };
// With more points than this, only the marked one shows its name.
const MOST_NAMED = 12;

let state, card, queue, names = [];
let place = 0, subject = 0, point = 0, earlier = [], dragging = false;

const rowsOf = (name) => state.cards.flatMap((one, row) => (one.queue === name ? [row] : []));
const colour = (index) => COLOURS[index % COLOURS.length];

async function go(toQueue, toPlace, action = earlier.length ? "label" : null) {
  const row = rowsOf(toQueue)[toPlace] ?? null;
  state = await post("step", { row, decision: action && card && decision(action) });
  [queue, place, card, subject, earlier] = [toQueue, toPlace, state.card, 0, []];
  names = [...state.names, ...names.slice(state.names.length)];
  if (card) {
    $("picture").setAttribute("href", `large/${card.row}`);
    $("picture").setAttribute("width", card.size[0]);
    $("picture").setAttribute("height", card.size[1]);
    look(-0.5, -0.5, ...card.size);
  }
  point = firstFree(0);
  draw();
}

function decision(action) {
  const kept = card.points.flatMap((points, index) => (points.some(Boolean) || card.boxes[index] ? [index] : []));
  const points = kept.map((index) => names.map((_, name) => card.points[index][name] ?? null));
  // Only the latest decision about a picture counts, so one that follows another repeats its points.
  const own = card.labelled && ![null, "keep"].includes(card.action);
  const unchanged = action === "label" && !earlier.length && card.labelled && !own;
  const bare = unchanged || (action === "drop" && !own);
  return { row: card.row, action: unchanged ? "keep" : action, names, points: bare ? null : points, boxes: kept.map((index) => card.boxes[index]) };
}

function firstFree(from) {
  return names.findIndex((_, index) => index >= from && !card?.points[subject]?.[index]);
}

function change(edit) {
  earlier.push(structuredClone({ points: card.points, boxes: card.boxes, subject, point }));
  if (!card.points.length) [card.points, card.boxes, subject] = [[[]], [null], 0];
  edit();
  draw();
}

function look(...box) {
  $("stage").setAttribute("viewBox", box.join(" "));
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS($("stage").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function draw() {
  $("name").textContent = state.name;
  for (const tab of document.querySelectorAll("[data-queue]")) {
    const rows = rowsOf(tab.dataset.queue);
    const done = rows.filter((row) => state.cards[row].action).length;
    Object.assign(tab, { ariaPressed: tab.dataset.queue === queue, hidden: !rows.length });
    tab.querySelector("span").textContent = done ? `${done} of ${rows.length} done` : rows.length;
  }
  $("title").textContent = card?.title ?? (state.fault || "Nothing more here");
  $("place").textContent = card ? [`${place + 1} of ${rowsOf(queue).length}`, OUTCOMES[card.action]].filter(Boolean).join(" · ") : "";
  $("message").textContent = advice();
  $("pictures").hidden = !card;
  $("classes").replaceChildren(...names.map(drawName));
  $("classes").children[point]?.scrollIntoView({ block: "nearest" });
  for (const id of ["confirm", "erase", "add", "remove", "drop"]) $(id).disabled = !card || !names.length;
  $("confirm").lastChild.textContent = !card || card.points.flat().some(Boolean) ? " Save" : " Nothing is here";
  $("undo").disabled = !earlier.length;
  if (card) drawMarks();
}

function advice() {
  if (!card) return state.fault ? "Skip it." : "Press Finish, then train.";
  if (!names.length) return "First name the points below, separated by commas, such as: nose, left ear, right ear.";
  if (card.message) return card.message;
  if (point >= 0 && !card.points[subject]?.[point]) return `Click on “${names[point]}”.`;
  return card.proposed ? "A model proposed these points. Drag the wrong ones, then save." : "Drag any point, then save.";
}

function drawName(name, index) {
  const button = element("button", { ariaPressed: index === point, onclick: () => ((point = index), draw()) }, name);
  button.style.setProperty("--hue", colour(index));
  button.classList.toggle("placed", Boolean(card?.points[subject]?.[index]));
  return button;
}

function drawMarks() {
  const pixel = 1 / $("stage").getScreenCTM().a;
  const radius = (names.length > MOST_NAMED ? 4 : 6) * pixel;
  const groups = card.points.map((points, owner) => {
    const group = shape("g", { class: owner === subject ? "" : "other" });
    const [left, top, right, bottom] = card.boxes[owner] ?? [];
    if (card.boxes[owner]) group.append(shape("rect", { x: left, y: top, width: right - left, height: bottom - top }));
    points.forEach((spot, index) => {
      if (!spot) return;
      const current = owner === subject && index === point;
      const look = { r: radius, fill: colour(index), class: current ? "current" : "" };
      group.append(shape("circle", { cx: spot[0], cy: spot[1], ...look, "data-subject": owner, "data-point": index }));
      if (current || (owner === subject && names.length <= MOST_NAMED)) {
        group.append(shape("text", { x: spot[0] + 9 * pixel, y: spot[1] - 7 * pixel, "font-size": 13 * pixel }, names[index]));
      }
    });
    return group;
  });
  $("marks").replaceChildren(...groups);
}

function spotOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("stage").getScreenCTM().inverse());
  return [x, y];
}

$("stage").onpointerdown = (event) => {
  if (!card || event.button) return;
  const held = event.target.dataset;
  // While a point waits to be placed, a click places it, even on top of a neighbour.
  const waiting = point >= 0 && !card.points[subject]?.[point] && !card.labelled && !card.proposed;
  if (held.point && !waiting) [subject, point, dragging] = [Number(held.subject), Number(held.point), "held"];
  else if (point >= 0) change(() => ((card.points[subject][point] = spotOf(event)), (dragging = "placed")));
  $("stage").setPointerCapture(event.pointerId);
  draw();
};
$("stage").onpointermove = (event) => {
  if (dragging === "held") change(() => (dragging = "moved"));
  if (dragging) (card.points[subject][point] = spotOf(event)), drawMarks();
};
$("stage").onpointerup = $("stage").onpointercancel = () => {
  if (dragging === "placed") point = firstFree(point);
  dragging = false;
  if (card) draw();
};
$("stage").onwheel = (event) => {
  event.preventDefault();
  const [x, y] = spotOf(event);
  const view = $("stage").viewBox.baseVal;
  const factor = Math.max(Math.exp(event.deltaY / 400), 16 / view.width);
  if (view.width * factor >= card.size[0]) look(-0.5, -0.5, ...card.size);
  else look(x + (view.x - x) * factor, y + (view.y - y) * factor, view.width * factor, view.height * factor);
  drawMarks();
};
new ResizeObserver(() => card && !$("pictures").hidden && drawMarks()).observe($("stage"));

function addNames(text) {
  const spelling = (name) => name.toLowerCase().replace(/[\s_]+/g, "_").replace(/^0+(?=\d+$)/, "");
  for (const name of text.split(",").map((one) => one.trim())) {
    if (name && !names.map(spelling).includes(spelling(name))) names.push(name);
  }
  point = firstFree(0);
  draw();
}

const ACTIONS = {
  confirm: () => go(queue, place + 1, "label"),
  drop: () => go(queue, place + 1, "drop"),
  skip: () => go(queue, Math.min(place + 1, rowsOf(queue).length)),
  back: () => go(queue, Math.max(place - 1, 0)),
  erase: () => point >= 0 && change(() => ((card.points[subject][point] = null), (point = firstFree(point + 1)))),
  add: () => change(() => ((subject = card.points.push([]) - 1), card.boxes.push(null), (point = 0))),
  remove: () => change(() => (card.points.splice(subject, 1), card.boxes.splice(subject, 1), (subject = 0), (point = firstFree(0)))),
  undo() {
    ({ points: card.points, boxes: card.boxes, subject, point } = earlier.pop());
    draw();
  },
  finish: async () => (await go(queue, place), finish()),
};
const KEYS = { enter: "confirm", x: "erase", a: "add", r: "remove", u: "undo", d: "drop", b: "back", s: "skip" };
const press = (id) => inTurn(() => $(id).disabled || ACTIONS[id]());

for (const id of Object.keys(ACTIONS)) $(id).onclick = () => press(id);
for (const tab of document.querySelectorAll("[data-queue]")) tab.onclick = () => inTurn(() => go(tab.dataset.queue, 0));
window.onbeforeunload = (event) => void (earlier.length && event.preventDefault());
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === $("typed")) {
    if (key === "enter") addNames($("typed").value);
    if (key === "enter" || key === "escape") Object.assign($("typed"), { value: "" }).blur();
    return;
  }
  if (event.target.tagName === "BUTTON" && key === "enter") return;
  if (key === "n") $("typed").focus();
  else if (Object.hasOwn(KEYS, key)) press(KEYS[key]);
  else return;
  event.preventDefault();
});

inTurn(async () => {
  state = await post("step", {});
  const open = Math.max(0, state.cards.findIndex((one) => !one.action));
  await go(state.cards[open].queue, rowsOf(state.cards[open].queue).indexOf(open));
  if (!names.length) $("typed").focus();
});
