const number = (text) => (/^[<+\-]?[\d,.]+(e[+\-]?\d+)?%?$/.test(text) ? parseFloat(text.replace(/[<,]/g, "")) : NaN);

function prepareTable(holder) {
  const body = holder.querySelector("tbody");
  const rows = [...body.rows];
  const headers = [...holder.querySelectorAll("th")];
  headers.forEach((header, column) => {
    const text = (row) => row.cells[column].textContent.trim();
    const numeric = rows.every((row) => text(row) === "" || !isNaN(number(text(row))));
    const style = numeric ? "number" : rows.every((row) => text(row).length < 28) ? "short" : "long";
    for (const cell of [header, ...rows.map((row) => row.cells[column])]) cell.className = style;
    header.onclick = () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (a, b) => (numeric ? (number(a) || 0) - (number(b) || 0) : a.localeCompare(b));
      body.append(...rows.sort((a, b) => sign * order(text(a), text(b))));
    };
    header.onkeydown = (event) => event.key === "Enter" && header.click();
  });
  holder.querySelector("input")?.addEventListener("input", ({ target }) => {
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(target.value.toLowerCase());
  });
}

function drawVisible() {
  for (const part of document.querySelectorAll("figure, .table")) {
    if (part.dataset.ready || part.closest("[hidden]")) continue;
    part.dataset.ready = "yes";
    if (part.tagName !== "FIGURE") {
      prepareTable(part);
      continue;
    }
    const { data, layout } = JSON.parse(part.firstElementChild.textContent);
    part.replaceChildren();
    Plotly.newPlot(part, data, layout, { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "resetScale2d", "toImage"]] });
  }
}

document.getElementById("picker")?.addEventListener("change", ({ target }) => {
  document.querySelectorAll(".symbol").forEach((part, index) => (part.hidden = index !== target.selectedIndex));
  drawVisible();
});
drawVisible();
