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
    for (const entry of entries) row.insertCell().textContent = entry ?? "";
  }
  view.querySelector("tbody").replaceWith(body);
  for (const header of view.querySelectorAll("th")) header.removeAttribute("aria-sort");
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
      return [id, ...counts, template, board.operators[at], board.category[at], problems.get(id)?.text];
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
    const about = problem ? `: ${problem.text} Answer: ${problem.correct ?? problem.answer}` : "";
    status.textContent = `${place + 1} of ${found.length}. Problem ${board.ids[at]}${about}`;
    fill(view, board.cells.map((cell, row) => [cell.title, `${right(cell, at)} of ${cell.seeds}`, answers[row][at] ?? "not stored"]));
  }

  search.addEventListener("input", () => { place = 0; draw(); });
  for (const button of view.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => { place += Number(button.dataset.step); draw(); });
  }
  return draw;
}

function showProblems(section, board) {
  const problems = new Map();
  const views = [[".disagreements", disagreements], [".one-problem", oneProblem]];
  const draws = views.flatMap(([selector, make]) => [...section.querySelectorAll(selector)].map((view) => make(view, board, problems)));
  section.querySelector("input[type=file]").addEventListener("change", async (event) => {
    for (const file of event.target.files) {
      const lines = (await file.text()).split("\n").filter((line) => line.trim());
      try {
        for (const problem of lines.map((line) => JSON.parse(line))) problems.set(String(problem.id), problem);
      } catch {
        section.querySelector("[role=status]").textContent = `${file.name} is not JSON Lines from mwpbench data export.`;
        return;
      }
    }
    for (const draw of draws) draw();
  });
  for (const draw of draws) draw();
}

// A row stays if it, or for a matrix the names of its columns, has every word.
function filterRows(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  for (const table of document.querySelectorAll(".scroll:not(.long) table")) {
    const isMatrix = table.rows[0].cells[0].textContent === "Backbone";
    for (const row of table.tBodies[0].rows) {
      const names = [...row.cells].slice(0, 3).map((cell) => cell.textContent).join(" ");
      const text = `${names} ${isMatrix ? table.tHead.textContent : ""}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  }
}

const boards = JSON.parse(document.getElementById("outcomes").textContent);
for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const section of document.querySelectorAll(".problems")) {
  showProblems(section, boards[section.dataset.board]);
}
document.getElementById("filter").addEventListener("input", (event) => filterRows(event.target.value));
