import { $, element, finish, inTurn, post } from "./page.js";

const SHOWN = 24;
const CUT_STEP = 0.05;
let total = 0;
let start = 0;

const inputs = () => [...$("pictures").querySelectorAll("input")];

async function step(asked) {
  const answer = await post("step", asked);
  total = answer.concepts;
  $("name").textContent = answer.name;
  $("tally").textContent = `Names: ${answer.names.length}. Labelled pictures: ${answer.labelled}.`;
  $("names").replaceChildren(...answer.names.map((value) => element("option", { value })));
  return answer.cards;
}

function conceptCard(card) {
  const title = `Concept ${card.concept + 1}`;
  const input = element("input", { value: card.name, placeholder: "Name", autocomplete: "off", ariaLabel: `Name of ${title}` });
  input.setAttribute("list", "names");
  const [stricter, looser] = ["Stricter", "Looser"].map((text) => element("button", {}, text));
  const pictures = element("div", {});
  const figure = element("figure", {}, pictures, element("figcaption", {}, input, stricter, looser));
  const row = (text, rows) => [
    element("p", { className: "faint" }, rows.length ? text : ""),
    element("div", { className: "row" }, ...rows.map((one) => element("img", { src: `small/${one}`, alt: "", loading: "lazy" }))),
  ];
  const show = () => {
    figure.className = card.name ? "saved" : "";
    pictures.replaceChildren(element("b", {}, title), ...row(`The strongest of ${card.pictures}`, card.strongest), ...row("The weakest", card.weakest));
  };
  const save = (change) =>
    inTurn(async () => {
      const decision = { concept: card.concept, name: input.value, cut: Number((card.cut + change).toFixed(2)) };
      [card] = await step({ decision, concepts: [card.concept] });
      show();
    });
  input.onchange = () => save(0);
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    const next = inputs()[inputs().indexOf(input) + 1];
    next ? next.focus() : input.blur();
  };
  stricter.onclick = () => save(CUT_STEP);
  looser.onclick = () => save(-CUT_STEP);
  show();
  return figure;
}

function turnTo(first) {
  inTurn(async () => {
    if (!total) await step({});
    start = first;
    const concepts = Array.from({ length: Math.min(SHOWN, total - start) }, (_, place) => start + place);
    $("pictures").replaceChildren(...(await step({ concepts })).map(conceptCard));
    $("place").textContent = `${start + 1} to ${start + concepts.length} of ${total}`;
    $("back").disabled = !start;
    $("more").disabled = start + SHOWN >= total;
    inputs()[0].focus();
  });
}

$("back").onclick = () => turnTo(start - SHOWN);
$("more").onclick = () => turnTo(start + SHOWN);
$("finish").onclick = () => inTurn(finish);
turnTo(0);
