"use strict";
// Text from a run is only ever set as textContent, so it cannot become markup.
const ITEMS_AT_ONCE = 100;

function add(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text ?? "";
  if (className) element.className = className;
  return element;
}

function showBoard() {
  const trust = Number(document.getElementById("trust").value);
  const method = document.getElementById("method").value;
  const boards = [...document.querySelectorAll("#board template")];
  const board = boards.findLast((one) => one.dataset.method === method && one.dataset.start <= Math.round(100 * trust));
  document.getElementById("trust-value").textContent = trust.toFixed(2);
  document.getElementById("shown-board").replaceChildren(board.content.cloneNode(true));
}

function showItem(list, set, index) {
  const [input, target, choices, category, answers] = set.items[index];
  const entry = add(list, "li");
  add(entry, "p", [input, ...choices.map((text, place) => `${String.fromCharCode(65 + place)}. ${text}`)].join("\n"), "text");
  const more = add(entry, "details");
  const right = set.scores.filter((own) => own[index] === 100).length;
  const summary = target === null ? [`${answers.length} answers`] : [`Key: ${target}`, `${right} of ${answers.length} right`];
  add(more, "summary", [...summary, ...(category ? [category] : [])].join(" · "));
  answers.forEach((answer, column) => {
    const score = set.scores[column][index];
    const row = add(more, "p", "", "text answer");
    add(row, "span", set.models[column], `tag ${score === undefined ? "" : score ? "right" : "slash"}`);
    row.append(score === undefined ? " " : score ? " ✓ " : " ✗ ", answer || "(empty)");
  });
}

function showSet(details) {
  const data = details.querySelector(":scope > script");
  if (!data) return;
  const set = JSON.parse(data.textContent);
  const list = add(details, "ol");
  const button = add(details, "button", "Show more items");
  button.onclick = () => {
    const end = Math.min(list.children.length + ITEMS_AT_ONCE, set.items.length);
    for (let index = list.children.length; index < end; index++) showItem(list, set, index);
    button.hidden = end === set.items.length;
  };
  button.click();
  data.remove();
}

document.querySelector(".controls")?.addEventListener("input", showBoard);
document.addEventListener("toggle", (event) => event.target.matches(".set") && showSet(event.target), true);
