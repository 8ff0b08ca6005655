// The sensitivity plot. Only the curves are stretched to the width, so its text keeps its size on a phone.

import { fill, h, svg } from "../../lib/dom.js";
import { percent } from "../../lib/format.js";
import { inWords } from "../../parts/estimate.js";

const LINES = [
  ["cwa", "CWA", (point) => point.estimates.cwa],
  ["pca", "PCA", (point) => point.estimates.pca],
  ["ipw", "IPW", (point) => point.estimates.ipw],
  ["headline-line", "Confidence", (point) => point.confidence.value],
];

const y = (share) => 100 * (1 - share);

/** The plot's `content`, and `mark(point)`, which shows where the slider is. */
export function plot(points, scale) {
  const x = (point) => scale.position(point.value);
  const path = (read) => points.filter((point) => read(point) !== null).map((point) => `${x(point)},${y(read(point))}`);
  const band = [...path((point) => point.confidence.high), ...path((point) => point.confidence.low).reverse()];
  const impossible = points.findLast((point) => point.too_low);
  const marker = svg("g");
  const drawing = svg("svg", { role: "img", "aria-label": summary(points, scale) },
    impossible && svg("rect", { class: "too-low", width: `${x(impossible)}%`, height: "100%" }),
    axes(scale),
    // The margin keeps a line at 0 or 100% whole. What lies beyond it is cut off.
    svg("svg", { y: "-1%", height: "102%", viewBox: "0 -1 100 102", preserveAspectRatio: "none" },
      svg("polygon", { class: "band", points: band.join(" ") }),
      LINES.map(([look, , read]) => svg("polyline", { class: look, points: path(read).join(" ") }))),
    marker);

  function mark(point) {
    const at = `${x(point)}%`;
    fill(marker,
      svg("line", { class: "chosen", x1: at, x2: at, y2: "100%" }),
      svg("circle", { cx: at, cy: `${y(point.confidence.value)}%`, r: 6 }));
  }

  const figure = h("figure", {}, h("div", { class: "plot" }, drawing), h("figcaption", { class: "muted small" }, scale.title));
  return { content: [figure, legend(impossible), table(points, scale)], mark };
}

function axes({ ticks, position, label }) {
  return [
    [0, 0.25, 0.5, 0.75, 1].map((share) => [
      svg("line", { x2: "100%", y1: `${y(share)}%`, y2: `${y(share)}%` }),
      svg("text", { x: -8, y: `${y(share)}%`, dy: "0.35em", "text-anchor": "end" }, percent(share)),
    ]),
    ticks.map((value) => svg("text", { x: `${position(value)}%`, y: "100%", dy: "1.5em", "text-anchor": "middle" }, label(value))),
  ];
}

function legend(impossible) {
  const key = (shape, name) => h("span", {}, svg("svg", { class: "key", "aria-hidden": "true" }, shape), name);
  const line = ([look, name]) => key(svg("line", { class: look, x2: "100%", y1: "50%", y2: "50%" }), name);
  const area = (look, name) => key(svg("rect", { class: look, width: "100%", height: "100%" }), name);
  const [first, ...others] = LINES.toReversed().map(line);
  return h("div", { class: "row small muted" }, first, area("band", "Its range"), others, impossible && area("too-low", "Too low"));
}

function summary(points, { label, title }) {
  const at = (point) => `${percent(point.confidence.value)} at ${label(point.value)}`;
  return `Confidence against: ${title}. It goes from ${at(points[0])} to ${at(points.at(-1))}. The figures follow as a table.`;
}

function table(points, { label }) {
  const row = ({ value, confidence, estimates, too_low: tooLow }) => {
    const [figure, span] = inWords(confidence);
    return h("tr", {},
      h("th", { scope: "row" }, label(value), tooLow && " (too low)"),
      h("td", {}, figure, span && ` (${span})`),
      h("td", {}, percent(estimates.ipw)));
  };
  return h("details", { class: "small" }, h("summary", {}, "The plot as a table"),
    h("table", {},
      h("thead", {}, h("tr", {}, ["Propensity", "Confidence", "IPW"].map((title) => h("th", { scope: "col" }, title)))),
      h("tbody", {}, points.map(row))));
}
