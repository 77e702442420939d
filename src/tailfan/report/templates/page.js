const number = (text) => (/^[<+\-]?[\d,.]+(e[+\-]?\d+)?%?$/.test(text) ? parseFloat(text.replace(/[<,]/g, "")) : NaN);
const picker = document.getElementById("picker");
const controls = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "resetScale2d", "toImage"]] };

function prepareTable(holder) {
  const body = holder.querySelector("tbody");
  const rows = [...body.rows].map((row) => ({ row, texts: [...row.cells].map((cell) => cell.textContent.trim()) }));
  const headers = [...holder.querySelectorAll("th")];
  const [search, more] = [holder.querySelector("input"), holder.querySelector("button")];
  const refill = () => {
    const wanted = search?.value.trim().toLowerCase() ?? "";
    const found = rows.filter(({ texts }) => texts.join(" ").toLowerCase().includes(wanted));
    body.replaceChildren();
    for (const { row } of found) body.append(row);
    if (more) more.hidden = found.length <= 100;
  };
  headers.forEach((header, column) => {
    const texts = rows.map(({ texts }) => texts[column]);
    const numeric = texts.every((text) => text === "" || !isNaN(number(text)));
    header.className = numeric ? "number" : texts.every((text) => text.length < 28) ? "short" : "long";
    for (const { row } of rows) row.cells[column].className = header.className;
    header.onclick = () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (a, b) => (a && b ? sign * (numeric ? number(a) - number(b) : a.localeCompare(b)) : !a - !b);
      rows.sort((a, b) => order(a.texts[column], b.texts[column]));
      refill();
    };
    header.onkeydown = (event) => event.key === "Enter" && header.click();
  });
  more?.addEventListener("click", () => {
    holder.classList.add("whole");
    more.remove();
  });
  search?.addEventListener("input", refill);
  if (picker && ["symbol", "share"].includes(headers[0]?.textContent)) linkSymbols(rows);
}

function linkSymbols(rows) {
  const places = new Map([...picker.options].map((option) => [option.textContent.trim(), option.index]));
  for (const { row, texts } of rows.filter(({ texts }) => places.has(texts[0]))) {
    row.cells[0].classList.add("link");
    row.cells[0].onclick = () => {
      picker.selectedIndex = places.get(texts[0]);
      showSymbol();
      picker.scrollIntoView();
    };
  }
}

// Times arrive as steps in seconds. As text without a zone, Plotly shows them the same wherever the reader is.
function withTimes(key, value) {
  let time = 0;
  return value?.seconds?.map((step) => new Date(1000 * (time += step)).toISOString().slice(0, 19)) ?? value;
}

async function drawChart(plot) {
  const { data, layout } = JSON.parse(plot.firstElementChild.textContent, withTimes);
  plot.replaceChildren();
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false; // A finger must still scroll the page.
  await Plotly.newPlot(plot, data, layout, controls);
  // A view box lets a chart drawn for the screen shrink to the paper, where it would otherwise be cut off.
  const fit = () => {
    for (const layer of plot.querySelectorAll(".main-svg"))
      layer.setAttribute("viewBox", `0 0 ${layer.getAttribute("width")} ${layer.getAttribute("height")}`);
  };
  plot.on("plotly_afterplot", fit);
  fit();
}

async function prepareVisible() {
  for (const [kind, prepare] of [[".table", prepareTable], [".plot", drawChart]]) {
    for (const part of document.querySelectorAll(kind)) {
      if (part.dataset.ready || part.closest("[hidden]")) continue;
      part.dataset.ready = "yes";
      await prepare(part);
      if (kind === ".plot") await new Promise((resume) => setTimeout(resume)); // Let the browser show it.
    }
  }
}

function showSymbol() {
  document.querySelectorAll(".symbol").forEach((part, index) => (part.hidden = index !== picker.selectedIndex));
  for (const plot of document.querySelectorAll(".symbol:not([hidden]) .js-plotly-plot")) Plotly.Plots.resize(plot);
  prepareVisible();
}

picker?.addEventListener("change", showSymbol);
prepareVisible();
