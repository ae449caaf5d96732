"use strict";
// Nothing here parses the corpus's text as markup: elements are only shown, moved and copied.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function onChoose(element, act) {
  element.addEventListener("click", act);
  element.addEventListener("keydown", (event) => event.key === "Enter" && act());
}

function save(name, type, contents) {
  const href = URL.createObjectURL(new Blob([contents], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

for (const button of all("button.save")) {
  const svg = button.closest("figure").querySelector("svg");
  button.onclick = () => save(button.dataset.file, "image/svg+xml", new XMLSerializer().serializeToString(svg));
}

for (const cell of all(".cell")) {
  onChoose(cell, () => {
    all(".cell").forEach((other) => other.classList.toggle("open", other === cell));
    const texts = document.getElementById("texts");
    texts.replaceChildren(document.getElementById(`cell-${cell.dataset.cell}`).content.cloneNode(true));
    texts.scrollTop = 0;
    texts.firstElementChild.scrollIntoView({ block: "nearest" });
  });
}

for (const select of all("select.layers")) {
  select.onchange = () =>
    all(".layer", select.closest("article")).forEach((layer, number) => (layer.hidden = number !== select.selectedIndex));
}

function browse(table) {
  const PAGE = 50;
  const [form, headings, rows] = [document.querySelector(".filters"), all("th", table), all("tbody", table)];
  const cell = (row, column) => row.rows[0].cells[column].textContent;
  let [limit, matching] = [PAGE, []];

  function show() {
    const search = document.getElementById("search").value.toLowerCase();
    const [selects, needs] = [all("select", form).filter((select) => select.value), all("input:checked", form)];
    matching = rows.filter(
      (row) =>
        selects.every((select) => row.dataset[select.dataset.filter] === select.value) &&
        needs.every((box) => box.dataset.needs in row.dataset) &&
        cell(row, 3).toLowerCase().includes(search),
    );
    const shown = new Set(matching.slice(0, limit));
    rows.forEach((row) => (row.hidden = !shown.has(row)));
    document.getElementById("shown").value = `${shown.size} of ${matching.length}`;
    document.getElementById("more").hidden = shown.size === matching.length;
  }

  headings.forEach((heading, column) =>
    onChoose(heading, () => {
      const isNumber = heading.classList.contains("number");
      const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumber;
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = descends ? "descending" : "ascending";
      const order = (a, b) => (isNumber ? a - b : a.localeCompare(b));
      rows.sort((a, b) => (descends ? -1 : 1) * order(cell(a, column), cell(b, column)));
      rows.forEach((row) => table.append(row));
      show();
    }),
  );
  rows.filter((row) => row.rows[1]).forEach((row) => onChoose(row.rows[0], () => row.rows[1].toggleAttribute("hidden")));

  form.oninput = () => {
    limit = PAGE;
    show();
  };
  form.onsubmit = (event) => event.preventDefault();
  document.getElementById("more").onclick = () => {
    limit *= 2;
    show();
  };
  document.getElementById("csv").onclick = () => {
    const isFormula = (text) => /^\s*[=+@-]/.test(text) && !/^-[\d.]+$/.test(text);
    const quoted = ({ textContent: text }) => `"${isFormula(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
    const lines = [headings, ...matching.map((row) => [...row.rows[0].cells])].map((cells) => cells.map(quoted).join());
    save("features.csv", "text/csv", `\ufeff${lines.join("\n")}\n`);
  };
  show();
}

all("#features").forEach(browse);
