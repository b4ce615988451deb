// Each chart is stored as SVG. Here it is drawn again from its specification, to gain tooltips.
addEventListener("DOMContentLoaded", () => {
  for (const chart of document.querySelectorAll("[data-vl]")) {
    vegaEmbed(chart, JSON.parse(chart.dataset.vl), { renderer: "svg", actions: false });
  }
});
