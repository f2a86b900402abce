import { draw } from "./answers.js";
import { $, element } from "./page.js";

const KINDS = {
  classify: "A classifier",
  points: "A keypoint model",
  text: "A text reader",
  discover: "A set of concepts",
  voice: "A voice model",
};
const RECORDING_MS = 6000;
const model = await (await fetch("health")).json();
const listens = model.task === "voice";
let stream = null;
let latest = 0;

async function send(route, body) {
  const response = await fetch(route, { method: "POST", body }).catch(() => {
    throw new Error("keenlens has stopped.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function openPicture(address) {
  const picture = element("img", { src: address });
  await picture.decode();
  return picture;
}

// The picture to draw on, and the size that the answer's coordinates refer to.
async function backdrop(file, answer) {
  const bitmap = listens ? await openPicture(answer.predictions[0].drawn) : await createImageBitmap(file).catch(() => null);
  if (bitmap) return [bitmap, [bitmap.width, bitmap.height]];
  const preview = await send("preview", file);
  return [await openPicture(preview.picture), preview.size];
}

async function ask(file) {
  const turn = ++latest;
  try {
    const answer = await send("predict", file);
    const [picture, size] = await backdrop(file, answer);
    if (turn === latest) show("", () => draw(model.task, answer, picture, size, file));
    picture.close?.();
  } catch (error) {
    if (turn === latest) show(error.message);
    stop();
  }
}

function show(error, paint) {
  $("error").textContent = error;
  $("title").textContent = "";
  $("answer").replaceChildren();
  $("canvas").hidden = !paint;
  $("invitation").hidden = Boolean(paint);
  paint?.();
}

function stop() {
  stream?.getTracks().forEach((track) => track.stop());
  stream = null;
  $("live").ariaPressed = "false";
}

async function watch(own) {
  const video = element("video", { srcObject: own, muted: true, playsInline: true });
  await video.play();
  const frame = element("canvas", { width: video.videoWidth, height: video.videoHeight });
  while (stream === own) {
    frame.getContext("2d").drawImage(video, 0, 0);
    const file = await new Promise((done) => frame.toBlob(done, "image/jpeg", 0.92));
    if (stream === own) await ask(file);
  }
}

function record(own) {
  const recorder = new MediaRecorder(own);
  recorder.ondataavailable = (event) => ask(event.data);
  recorder.start();
  show("");
  $("title").textContent = `Speak for ${RECORDING_MS / 1000} seconds`;
  setTimeout(() => stream === own && stop(), RECORDING_MS);
}

function take(file) {
  stop();
  if (file) ask(file);
}

$("live").onclick = async () => {
  if (stream) return stop();
  try {
    stream = await navigator.mediaDevices.getUserMedia(listens ? { audio: true } : { video: { facingMode: "environment" } });
    $("live").ariaPressed = "true";
    await (listens ? record : watch)(stream);
  } catch {
    stop();
    show(`The browser gave no ${listens ? "microphone" : "camera"}. Allow it, and open this page on localhost or over HTTPS.`);
  }
};
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  take($("file").files[0]);
  $("file").value = "";
};
document.onpaste = (event) => take(event.clipboardData.files[0]);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") take(event.dataTransfer.files[0]);
};

$("name").textContent = model.name;
$("kind").textContent = KINDS[model.task];
$("call").textContent = `curl --data-binary @${listens ? "speech.wav" : "photo.jpg"} ${new URL("predict", location)}`;
if (listens) $("live").textContent = "Use the microphone";
