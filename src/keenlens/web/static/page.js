// What every page shares.
export const $ = (id) => document.getElementById(id);

// Keys pressed while a step is under way act on the card that it brings.
let pending = Promise.resolve();
export function inTurn(action) {
  pending = pending.then(action).then(
    () => ($("error").textContent = ""),
    (error) => ($("error").textContent = error instanceof TypeError ? "Not saved: keenlens has stopped." : error.message),
  );
}

export async function post(route, body) {
  const response = await fetch(route, { method: "POST", body: JSON.stringify(body) });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function finish() {
  await post("finish", {});
  for (const part of document.querySelectorAll("header, footer, #place, #pictures, #lines")) part.hidden = true;
  $("title").textContent = "Every decision is saved";
  $("message").textContent = "You can close this page.";
}

// A clicked button must not keep the focus, or Enter and Space would press it again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
