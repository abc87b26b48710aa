"use strict";

// Figures sort by value, highest first; cells without one stay last either way.
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const numeric = header.classList.contains("figure");
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !numeric;
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const text = (row) => row.cells[header.cellIndex].textContent.trim();
  const value = (row) => parseFloat(text(row).replace(/[<,]/g, ""));
  const words = new Intl.Collator("en", { numeric: true });
  const order = (a, b) => (numeric ? value(a) - value(b) : words.compare(text(a), text(b)));
  const empty = (row) => numeric && Number.isNaN(value(row));
  const rows = [...body.rows];
  rows.sort((a, b) => empty(a) - empty(b) || (ascending ? order(a, b) : order(b, a)) || 0);
  for (const row of rows) body.append(row);
}

const MOST_ROWS = 500; // more would make a large board slow
const right = (cell, at) => cell.solved.charCodeAt(at) - 48;

function fill(view, rows) {
  const body = document.createElement("tbody");
  for (const entries of rows) {
    const row = body.insertRow();
    for (const entry of entries) row.insertCell().append(entry ?? "");
  }
  view.querySelector("tbody").replaceWith(body);
  for (const header of view.querySelectorAll("th")) header.removeAttribute("aria-sort");
}

// An exported problem's option with its text, as "b ) 12"; anything else as it is.
function spelled(answer, problem) {
  const place = typeof answer === "string" && /^[a-z]$/.test(answer) ? answer.charCodeAt(0) - 97 : -1;
  const option = problem?.options?.[place];
  return option === undefined ? answer : `${answer} ) ${option}`;
}

// A button that shows a problem in the view of one problem.
function problemButton(section, id) {
  const button = document.createElement("button");
  button.textContent = id;
  button.addEventListener("click", () => {
    const search = section.querySelector(".one-problem input");
    search.value = id;
    search.dispatchEvent(new Event("input"));
    search.focus();
  });
  return button;
}

// Each view returns the function that draws it. `problems` has the exported ones, by id.
function disagreements(view, board, problems) {
  const selects = [...view.querySelectorAll("select")];

  function draw() {
    const [a, b] = selects.map((select) => board.cells[select.selectedIndex]);
    const lead = (at) => right(a, at) / a.seeds - right(b, at) / b.seeds;
    const differing = board.ids.map((_, at) => at).filter((at) => lead(at) !== 0);
    differing.sort((one, other) => Math.abs(lead(other)) - Math.abs(lead(one)));
    const ahead = differing.filter((at) => lead(at) > 0).length;
    const cut = differing.length > MOST_ROWS ? ` These are the ${MOST_ROWS} largest differences.` : "";
    view.querySelector("[role=status]").textContent =
      `A does better on ${ahead} problems and B on ${differing.length - ahead}, of ${board.ids.length}.${cut}`;
    fill(view, differing.slice(0, MOST_ROWS).map((at) => {
      const template = at in board.seen ? (board.seen[at] ? "seen" : "novel") : "";
      const counts = [a, b].map((cell) => `${right(cell, at)} of ${cell.seeds}`);
      const id = board.ids[at];
      const button = problemButton(view.closest(".problems"), id);
      return [button, ...counts, template, board.operators[at], board.category[at], problems.get(id)?.text];
    }));
  }

  selects.forEach((select, place) => {
    for (const cell of board.cells) select.add(new Option(cell.title));
    select.selectedIndex = place;
    select.addEventListener("change", draw);
  });
  return draw;
}

function oneProblem(view, board, problems) {
  const search = view.querySelector("input");
  const answers = board.cells.map((cell) => (cell.answers ? cell.answers.split(" ") : []));
  let place = 0;

  function draw() {
    const words = search.value.trim().toLowerCase();
    const has = (id) => `${id} ${problems.get(id)?.text ?? ""}`.toLowerCase().includes(words);
    const exact = board.ids.findIndex((id) => id.toLowerCase() === words);
    const found = exact >= 0 ? [exact] : board.ids.map((_, at) => at).filter((at) => has(board.ids[at]));
    const status = view.querySelector("[role=status]");
    if (!found.length) {
      status.textContent = "No problem matches.";
      return fill(view, []);
    }
    place = (place + found.length) % found.length;
    const at = found[place];
    const problem = problems.get(board.ids[at]);
    const about = problem ? `: ${problem.text} Answer: ${spelled(problem.correct ?? problem.answer, problem)}` : "";
    status.textContent = `${place + 1} of ${found.length}. Problem ${board.ids[at]}${about}`;
    fill(view, board.cells.map((cell, row) => {
      const answer = spelled(answers[row][at] ?? "not stored", problem);
      return [cell.title, `${right(cell, at)} of ${cell.seeds}`, answer];
    }));
  }

  search.addEventListener("input", () => { place = 0; draw(); });
  for (const button of view.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => { place += Number(button.dataset.step); draw(); });
  }
  return draw;
}

// Whether these exported problems, by id, are the board's. Ids alone may be two datasets' row numbers.
function isExportOf(board, exported) {
  const problems = board.ids.map((id) => exported.get(id));
  if (problems.includes(undefined)) return false;
  if (problems.some((problem, at) => (problem.group ?? null) !== board.groups[at])) return false;
  const cell = board.cells.find((other) => other.answers);
  const answers = cell ? cell.answers.split(" ").map(Number) : [];
  const solved = [...answers.keys()].filter((at) => right(cell, at) === cell.seeds && !Number.isNaN(answers[at]));
  const agrees = (at) => Math.abs(answers[at] - problems[at].answer) <= 0.01 * Math.max(1, Math.abs(answers[at]));
  return 2 * solved.filter(agrees).length >= solved.length;
}

async function readExport(file, board) {
  const lines = (await file.text()).split("\n").filter((line) => line.trim());
  let exported;
  try {
    exported = new Map(lines.map((line) => JSON.parse(line)).map((problem) => [String(problem.id), problem]));
  } catch {
    throw new Error(`${file.name} is not JSON Lines from mwpbench data export.`);
  }
  if (!isExportOf(board, exported)) {
    throw new Error(`${file.name} does not have this table's problems. Export them with the command above.`);
  }
  return exported;
}

// Returns the function that makes the views agree with their controls.
function showProblems(section, board) {
  const problems = new Map();
  const chooser = section.querySelector("input[type=file]");
  const alert = section.querySelector("[role=alert]");
  const views = [[".disagreements", disagreements], [".one-problem", oneProblem]];
  const draws = views.flatMap(([selector, make]) => [...section.querySelectorAll(selector)].map((view) => make(view, board, problems)));

  async function refresh() {
    problems.clear();
    alert.textContent = "";
    try {
      for (const file of chooser.files) {
        for (const [id, problem] of await readExport(file, board)) problems.set(id, problem);
      }
    } catch (error) {
      alert.textContent = error.message;
    }
    for (const draw of draws) draw();
  }

  chooser.addEventListener("change", refresh);
  return refresh;
}

// A row stays if it, or for a matrix the names of its columns, has every word. A table with none goes.
function filterRows() {
  const words = document.getElementById("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const figure of document.querySelectorAll("section:not(.cell) figure.table")) {
    const table = figure.querySelector("table");
    const isMatrix = table.rows[0].cells[0].textContent === "Backbone";
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) {
      const names = [...row.cells].slice(0, 3).map((cell) => cell.textContent).join(" ");
      const text = `${names} ${isMatrix ? table.tHead.textContent : ""}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    figure.hidden = rows.every((row) => row.hidden);
  }
}

const boards = JSON.parse(document.getElementById("outcomes").textContent);
for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}
document.getElementById("filter").addEventListener("input", filterRows);
const sections = [...document.querySelectorAll(".problems")];
const refreshers = [filterRows, ...sections.map((section) => showProblems(section, boards[section.dataset.board]))];
const refreshAll = () => refreshers.forEach((refresh) => refresh());
refreshAll();
// After Back, a browser restores the controls without an event, once the page has been shown.
window.addEventListener("pageshow", () => setTimeout(refreshAll));
