"use strict";
const [text, token, login, error, result] = ["text", "token", "login", "error", "result"].map((id) =>
  document.getElementById(id),
);
let timer;
let latest = 0;

function show(source, entities) {
  const characters = Array.from(source); // Offsets count code points.
  const parts = document.createDocumentFragment();
  let end = 0;
  for (const entity of entities) {
    const mark = document.createElement("mark");
    const hue = Array.from(entity.entity_group).reduce((sum, letter) => (sum * 47 + letter.codePointAt(0)) % 360, 0);
    mark.textContent = entity.word;
    mark.dataset.label = entity.entity_group;
    mark.title = `${entity.entity_group}, ${entity.score.toFixed(2)}`;
    mark.style.setProperty("--hue", hue);
    parts.append(characters.slice(end, entity.start).join(""), mark);
    end = entity.end;
  }
  parts.append(characters.slice(end).join(""));
  result.replaceChildren(parts);
}

async function tag() {
  const turn = ++latest;
  const source = text.value;
  let reply;
  try {
    const headers = { "Content-Type": "application/json" };
    if (token.value) headers.Authorization = `Bearer ${token.value}`;
    const response = await fetch(".", { method: "POST", headers, body: JSON.stringify({ inputs: source }) });
    if (response.status === 401) login.hidden = false;
    reply = response.status === 401 ? { error: "This server needs its token." } : await response.json();
  } catch {
    reply = { error: "The server does not answer." };
  }
  if (turn !== latest) return;
  error.textContent = reply.error ?? "";
  show(reply.error ? "" : source, reply.error ? [] : reply);
}

for (const field of [text, token]) {
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(tag, 200);
  });
}
