// Drawing each task's answer, on the picture and beside it.
import { $, element } from "./page.js";

const SIDE = 1200;
const MOST_BARS = 8;
const [BLUE, ORANGE] = ["#56b4e9", "#f0a030"];
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

function bars(values, text) {
  const ranked = Object.entries(values).sort((one, other) => other[1] - one[1]);
  return ranked.slice(0, MOST_BARS).map(([name, value]) =>
    element("label", {}, element("span", {}, name), element("progress", { value: Math.max(value, 0) }), element("span", {}, text(value))),
  );
}

function outline(pen, corners) {
  pen.beginPath();
  corners.forEach(([x, y]) => pen.lineTo(x, y));
  pen.closePath();
  pen.stroke();
}

// Each returns a title and what stands below it.
const TASKS = {
  classify: ({ predictions: [one] }) => [
    one.unsure ? `Unsure. The closest is ${one.label}` : one.labels.join(", ") || "No label applies",
    ...bars(one.probabilities, percent),
  ],
  discover: ({ predictions: [one] }) => [one.labels.join(", ") || "No concept", ...bars(one.activations, (value) => value.toFixed(2))],
  points({ predictions, names }, pen) {
    const seen = predictions.filter((one) => !one.unsure);
    for (const { box: [left, top, right, bottom], points } of seen) {
      outline(pen, [[left, top], [right, top], [right, bottom], [left, bottom]]);
      for (const [x, y] of points) {
        pen.beginPath();
        pen.arc(x + 0.5, y + 0.5, Math.max((right - left) / 70, 1.5 * pen.lineWidth), 0, 2 * Math.PI);
        pen.fill();
      }
    }
    const confidences = Object.fromEntries((seen[0]?.points ?? []).map((point, place) => [names[place], point[2]]));
    return [counted(seen.length, "subject"), ...(names.length > MOST_BARS ? [] : bars(confidences, percent))];
  },
  text({ predictions }, pen) {
    predictions.filter((line) => line.outline && line.page === 1).forEach((line) => outline(pen, line.outline));
    const row = (line) => element("p", { dir: "auto" }, line.text, " ", element("span", { className: "faint" }, percent(line.confidence)));
    return [counted(predictions.length, "line"), ...predictions.map(row)];
  },
  voice: (_, __, file) => [
    "A face typical of this voice",
    element("p", {}, "It is synthetic, and does not show who is speaking."),
    element("audio", { controls: true, src: URL.createObjectURL(file) }),
  ],
};

export function draw(task, answer, picture, [width, height], file) {
  const scale = SIDE / Math.max(width, height);
  const pen = Object.assign($("canvas"), { width: Math.ceil(width * scale), height: Math.ceil(height * scale) }).getContext("2d");
  pen.scale(scale, scale);
  pen.drawImage(picture, 0, 0, width, height);
  Object.assign(pen, { strokeStyle: BLUE, fillStyle: ORANGE, lineWidth: 3 / scale });
  const [title, ...parts] = TASKS[task](answer, pen, file);
  $("title").textContent = title;
  $("answer").replaceChildren(...parts);
}
