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

function showDisagreements(view, board) {
  const selects = [...view.querySelectorAll("select")];
  const status = view.querySelector("[role=status]");
  const texts = new Map();

  function draw() {
    const [a, b] = selects.map((select) => board.cells[select.selectedIndex]);
    const right = (cell, at) => cell.solved.charCodeAt(at) - 48;
    const lead = (at) => right(a, at) / a.seeds - right(b, at) / b.seeds;
    const differing = board.ids.map((_, at) => at).filter((at) => lead(at) !== 0);
    differing.sort((one, other) => Math.abs(lead(other)) - Math.abs(lead(one)));
    const ahead = differing.filter((at) => lead(at) > 0).length;
    status.textContent = `A does better on ${ahead} problems and B on ${differing.length - ahead}, of ${board.ids.length}.`;
    const body = document.createElement("tbody");
    for (const at of differing) {
      const template = at in board.seen ? (board.seen[at] ? "seen" : "novel") : "";
      const counts = [a, b].map((cell) => `${right(cell, at)} of ${cell.seeds}`);
      const id = board.ids[at];
      const row = body.insertRow();
      for (const entry of [id, ...counts, template, board.operators[at], board.category[at], texts.get(id)]) {
        row.insertCell().textContent = entry ?? "";
      }
    }
    view.querySelector("tbody").replaceWith(body);
    for (const header of view.querySelectorAll("th")) header.removeAttribute("aria-sort");
  }

  async function load(event) {
    for (const file of event.target.files) {
      const lines = (await file.text()).split("\n").filter((line) => line.trim());
      try {
        for (const problem of lines.map((line) => JSON.parse(line))) texts.set(String(problem.id), problem.text);
      } catch {
        status.textContent = `${file.name} is not JSON Lines from mwpbench data export.`;
        return;
      }
    }
    draw();
  }

  selects.forEach((select, place) => {
    for (const cell of board.cells) select.add(new Option(cell.title));
    select.selectedIndex = place;
    select.addEventListener("change", draw);
  });
  view.querySelector("input").addEventListener("change", load);
  draw();
}

const boards = JSON.parse(document.getElementById("outcomes").textContent);
for (const header of document.querySelectorAll(".sortable th")) {
  header.addEventListener("click", () => sortBy(header));
}
for (const view of document.querySelectorAll(".disagreements")) {
  showDisagreements(view, boards[view.dataset.board]);
}
