"use strict";
const [text, token, login, error, result] = ["text", "token", "login", "error", "result"].map((id) =>
  document.getElementById(id),
);
let timer;
let latest = 0;

function show(source, entities) {
  const characters = Array.from(source); // Offsets count code points.
  // The marks that are open, the innermost last. A span that crosses the end of another is shown up to there.
  const open = [{ node: document.createDocumentFragment(), end: Infinity }];
  let place = 0;
  function advance(until) {
    while (open.at(-1).end <= until) {
      const { node, end } = open.pop();
      node.append(characters.slice(place, end).join(""));
      place = end;
    }
    open.at(-1).node.append(characters.slice(place, until).join(""));
    place = until;
  }
  for (const entity of entities.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    advance(entity.start);
    const mark = document.createElement("mark");
    const hue = Array.from(entity.entity_group).reduce((sum, letter) => (sum * 47 + letter.codePointAt(0)) % 360, 0);
    mark.dataset.label = entity.entity_group;
    mark.title = `${entity.entity_group}, ${entity.score.toFixed(2)}: ${entity.word}`;
    mark.style.setProperty("--hue", hue);
    open.at(-1).node.append(mark);
    open.push({ node: mark, end: Math.min(entity.end, open.at(-1).end) });
  }
  advance(characters.length);
  result.replaceChildren(open[0].node);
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
