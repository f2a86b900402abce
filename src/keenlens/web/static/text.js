import { $, element, finish, inTurn, post } from "./page.js";

const SHOWN = 20;
const TITLES = { findings: "Check these lines", unlabelled: "Type each line", labelled: "Typed lines" };
let cards = [];
let queue = null;
let start = 0;

const rowsOf = (name) => cards.flatMap((card, row) => (card.queue === name ? [row] : []));
const inputs = () => [...$("lines").querySelectorAll("input")];

async function step(asked) {
  const answer = await post("step", asked);
  cards = answer.cards;
  $("name").textContent = answer.name;
  for (const button of document.querySelectorAll("nav button")) {
    const rows = rowsOf(button.dataset.queue);
    const open = rows.filter((row) => button.dataset.queue === "labelled" || !cards[row].action);
    button.querySelector("span").textContent = open.length;
    button.disabled = !rows.length;
    button.ariaPressed = button.dataset.queue === queue;
  }
  $("classes").replaceChildren(...answer.keys.map(keyButton));
  return answer.lines;
}

function keyButton(key) {
  const title = `U+${key.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const button = element("button", { title, tabIndex: -1 }, /\p{M}/u.test(key) ? `◌${key}` : key);
  // The line being typed keeps the focus, and gets the character at its caret.
  button.onpointerdown = (event) => {
    event.preventDefault();
    const input = document.activeElement;
    if (input instanceof HTMLInputElement) input.setRangeText(key, input.selectionStart, input.selectionEnd, "end");
  };
  return button;
}

function lineCard(line) {
  const input = element("input", { value: line.text, dir: "auto", spellcheck: false, autocomplete: "off", autocapitalize: "off", ariaLabel: line.title });
  const drop = element("button", { tabIndex: -1 });
  const caption = element("figcaption", {}, element("span", { className: "faint" }, line.title), element("span", { className: "bad" }, line.message), drop);
  const card = element("figure", {}, element("img", { src: `large/${line.row}`, alt: line.title }), input, caption);
  const show = () => {
    card.className = line.action === "drop" ? "off" : line.action ? "saved" : line.proposed ? "proposed" : "";
    drop.textContent = line.action === "drop" ? "Keep" : "Drop";
  };
  const save = async (text) => {
    [line] = await step({ decision: { row: line.row, text }, rows: [line.row] });
    show();
  };
  input.onblur = () => {
    const text = input.value.trim();
    if (text) inTurn(() => text !== line.text && save(text));
  };
  input.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    const text = input.value.trim();
    if (event.key === "Enter" && text) inTurn(() => save(text));
    move(inputs().indexOf(input) + (event.key === "ArrowUp" ? -1 : 1));
  };
  drop.onclick = () => inTurn(() => save(line.action === "drop" ? input.value : null));
  show();
  return card;
}

function move(place) {
  const input = inputs()[place];
  input?.focus();
  input?.parentElement.scrollIntoView({ block: "center" });
  if (place >= SHOWN && !$("more").disabled) turnTo(queue, start + SHOWN);
}

function turnTo(name, first) {
  document.activeElement.blur();
  inTurn(async () => {
    [queue, start] = [name, first];
    const rows = rowsOf(queue);
    $("lines").replaceChildren(...(await step({ rows: rows.slice(start, start + SHOWN) })).map(lineCard));
    $("title").textContent = TITLES[queue];
    $("place").textContent = `${start + 1} to ${Math.min(start + SHOWN, rows.length)} of ${rows.length}`;
    $("back").disabled = !start;
    $("more").disabled = start + SHOWN >= rows.length;
    move(0);
  });
}

for (const button of document.querySelectorAll("nav button")) button.onclick = () => turnTo(button.dataset.queue, 0);
$("back").onclick = () => turnTo(queue, start - SHOWN);
$("more").onclick = () => turnTo(queue, start + SHOWN);
$("finish").onclick = () => inTurn(finish);
inTurn(async () => {
  await step({});
  turnTo(cards[0].queue, 0);
});
