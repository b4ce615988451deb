// Each chart is stored as SVG. Here it is drawn again from its specification, to gain tooltips and
// downloads.

function csvOf(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const cell = (value) =>
    typeof value === "string" // a spreadsheet must not take text for a formula
      ? `"${value.replace(/^(?=\s*[-+=@])/, "'").replaceAll('"', '""')}"`
      : (value ?? "");
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  return lines.map((line) => line.map(cell).join(",") + "\n").join("");
}

function downloads(name, view, rows) {
  const makers = {
    SVG: () => view.toImageURL("svg"),
    PNG: () => view.toImageURL("png", 3),
    CSV: () => URL.createObjectURL(new Blob([csvOf(rows)], { type: "text/csv" })),
  };
  const bar = Object.assign(document.createElement("div"), { className: "d3-downloads" });
  bar.append("Download:");
  for (const [kind, make] of Object.entries(makers)) {
    const button = Object.assign(document.createElement("button"), { textContent: kind });
    button.onclick = async () => {
      const download = `${name}.${kind.toLowerCase()}`;
      Object.assign(document.createElement("a"), { href: await make(), download }).click();
    };
    bar.append(button);
  }
  return bar;
}

addEventListener("DOMContentLoaded", () => {
  const page = location.pathname.split("/").pop().replace(".html", "") || "index";
  document.querySelectorAll("[data-vl]").forEach(async (chart, number) => {
    const spec = JSON.parse(chart.dataset.vl);
    const rows = structuredClone(spec.datasets?.[spec.data.name] ?? spec.data.values);
    if (innerWidth < 720 && spec.columns) {
      Object.assign(spec, { columns: 1, resolve: { ...spec.resolve, axis: { x: "independent" } } });
    }
    const { view } = await vegaEmbed(chart, spec, { renderer: "svg", actions: false });
    chart.after(downloads(`${page}-${number + 1}`, view, rows));
  });
});
