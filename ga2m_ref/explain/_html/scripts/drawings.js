// One term, as lines along one feature or as a heat map; and predictions against actual values.

import { Chart } from "./chart.js";
import { cellOf, halfWidth } from "./fields.js";
import { grouped, highest, rounded } from "./numbers.js";
import { byId, data, make } from "./page.js";

const NO_ROWS = "#dddddd";
const STRIP = 0.18; // the room of the histogram, beside that of the scores
const MEANS = "means of groups of test rows, ± 2 standard errors";

/** A main effect, or a pair with a line for each level. @param {Term} term @param {string} name @param {number} c */
export function drawLines(term, name, c) {
  const axis = term.axes[term.along];
  const scale = term.scales[c];
  const chart = new Chart(byId("chart"), name, axis, scale, STRIP);
  drawHistogram(chart, term);
  chart.stroke([chart.line(0, 1, shareOf(scale, 0), shareOf(scale, 0))], "#767676", 0.6);

  const levels = term.axes[1 - term.along]?.levels ?? [[0, ""]];
  for (const [n, [level]] of levels.entries()) {
    const cells = axis.drawn.map((place) =>
      cellOf(term, term.along ? [level, place] : [place, level]),
    );
    const hasRows = cells.map((cell) => term.axes.length === 1 || term.weights[cell] > 0);
    const [first, last] = [hasRows.indexOf(true, axis.nApart), hasRows.lastIndexOf(true)];
    const bins = cells
      .map((cell, b) => {
        const [score, half] = [term.scores[c][cell], halfWidth(term, c, cell)];
        const [low, height, high] = [-half, 0, half].map((gap) => shareOf(scale, score + gap));
        return { b, low, height, high };
      })
      .filter(({ b }) => hasRows[b] || (axis.isNumeric && first >= 0 && first < b && b < last));
    const shift = (0.7 / axis.drawn.length) * ((n + 0.5) / levels.length - 0.5);
    const colour = data.lineColours[n];
    if (axis.isNumeric) drawCurve(chart, axis, bins, colour, term.isSmooth);
    else drawPoints(chart, axis, bins, colour, shift);
  }
  const aside = axis.isNumeric ? 0 : 0.25 / Math.max(axis.drawn.length, 6);
  if (term.dots) drawMeans(chart, term.dots[c], "#000", aside);

  const other = term.axes[1 - term.along];
  byId("key").replaceChildren(
    ...(other ? [`${data.features[other.feature].name}:`] : []),
    ...(other?.levels.map(([, label], n) => swatch(label, data.lineColours[n])) ?? []),
  );
  const ratios = data.multiplied ? `; ×: multiplies ${data.multiplied}` : "";
  writeTitles(chart, axisTitle(axis), `added to ${data.scales[c]}${ratios}`);
  writeNote(
    term,
    "Grey: how many training rows there are.",
    term.band && `Pale colour: ${data.bandName}.`,
    term.dots && `Rings: partial residuals, as ${MEANS}. They scatter round a term that fits.`,
  );
  return chart;
}

/** Off the ruler of scores, where no bar can pass for an effect. @param {Chart} chart @param {Term} term */
function drawHistogram(chart, { density }) {
  const bars = density.map(([a, b, size]) => chart.box(a, b, -STRIP, STRIP * (0.8 * size - 1)));
  chart.fill(bars, "#c8c8c8").id = "density";
  const foot = chart.top + chart.height;
  if (chart.isFlipped) chart.label("rows", chart.left + 3, foot + 14, "end");
  else chart.label("rows", chart.left - 7, foot - 8, "end");
}

/** Where a score lies. A band that is far too wide ends at the edge. @param {Scale} scale @param {number} f */
function shareOf({ low, high }, f) {
  return Math.max(0, Math.min(1, (f - low) / (high - low)));
}

/** @param {Chart} chart @param {Axis} axis @param {Bin[]} bins @param {string} colour @param {number} shift */
function drawPoints(chart, { middles }, bins, colour, shift) {
  /** @param {number} b @param {number} from @param {number} to */
  const line = (b, from, to) => chart.line(middles[b] + shift, middles[b] + shift, from, to);
  const intervals = bins.map(({ b, low, high }) => line(b, low, high));
  const dots = bins.map(({ b, height }) => line(b, height, height));
  chart.stroke(intervals, `${colour}60`, 4).classList.add("band");
  chart.stroke(dots, colour, 9).classList.add("shape");
}

/** @param {Chart} chart @param {Axis} axis @param {Bin[]} bins @param {string} colour @param {boolean} isSmooth */
function drawCurve(chart, { low, high, middles, nApart }, bins, colour, isSmooth) {
  for (const run of [bins.filter(({ b }) => b < nApart), bins.filter(({ b }) => b >= nApart)]) {
    /** @param {"low" | "height" | "high"} side */
    const corners = (side) =>
      run.flatMap((bin, n) => [
        chart.at((isSmooth && n > 0 ? middles : low)[bin.b], bin[side]),
        chart.at((isSmooth && n + 1 < run.length ? middles : high)[bin.b], bin[side]),
      ]);
    if (!run.length) continue;
    const d = `M${[...corners("low"), ...corners("high").reverse()].join("L")}Z`;
    chart.add("path", { d, fill: `${colour}40`, class: "band" }, chart.canvas);
    chart.stroke([`M${corners("height").join("L")}`], colour, 2).classList.add("shape");
  }
}

/** @param {Chart} chart @param {Dot[]} dots @param {string} colour */
function drawMeans(chart, dots, colour, shift = 0) {
  const rings = dots.map(([x, , y]) => chart.line(x + shift, x + shift, y, y));
  const bars = dots.map(([x, low, , high]) => chart.line(x + shift, x + shift, low, high));
  chart.stroke(bars, colour, 0.8);
  chart.stroke(rings, colour, 7).classList.add("means");
  chart.stroke(rings, "#fff", 4);
}

/** The test rows' actual values against their predictions. @param {Check} check */
export function drawCheck({ scale, dots, names }) {
  const chart = new Chart(byId("check"), "Actual against predicted", scale, scale);
  chart.stroke([chart.line(0, 1, 0, 1)], "#767676", 1).setAttribute("stroke-dasharray", "5");
  for (const [n, each] of dots.entries()) drawMeans(chart, each, data.lineColours[n]);
  byId("check-key").replaceChildren(...names.map((name, n) => swatch(name, data.lineColours[n])));
}

/** @param {Term} term @param {string} name @param {number} c */
export function drawMap(term, name, c) {
  const [first, second] = term.axes;
  const chart = new Chart(byId("chart"), name, first, second);
  const cells = first.drawn.flatMap((place, i) =>
    second.drawn.map((other, j) => {
      const cell = cellOf(term, [place, other]);
      const sides = [first.low[i], first.high[i], second.low[j], second.high[j]];
      const score = term.scores[c][cell];
      const isUnclear = Math.abs(score) < halfWidth(term, c, cell);
      return { sides, score, isUnclear, hasRows: term.weights[cell] > 0 };
    }),
  );
  const withRows = cells.filter((cell) => cell.hasRows);
  const limit = highest([0, ...withRows.map((cell) => Math.abs(cell.score))]) || 1;

  // One path for each colour, since a pair of many categories has too many cells for one each.
  /** @type {string[][]} */
  const paths = data.colours.map(() => []);
  const coloured = term.isSmooth ? cells : withRows;
  for (const { sides, score } of coloured) {
    paths[Math.round(50 + 50 * Math.max(-1, Math.min(1, score / limit)))].push(chart.box(...sides));
  }
  chart.fill([chart.box(0, 1, 0, 1)], NO_ROWS);
  for (const [k, colour] of data.colours.entries()) chart.fill(paths[k], colour);
  const faded = coloured.filter((cell) => cell.isUnclear).map(({ sides }) => chart.box(...sides));
  chart.fill(faded, "#ffffffc0").id = "faded";
  if (term.isSmooth) {
    const dots = withRows.map(
      ({ sides: [a0, a1, b0, b1] }) => `M${chart.at((a0 + a1) / 2, (b0 + b1) / 2)}h0`,
    );
    chart.stroke(dots, "#0008", 2);
  }

  drawKey(
    limit,
    c,
    coloured.some((cell) => Math.abs(cell.score) > limit),
  );
  writeTitles(chart, axisTitle(first), axisTitle(second));
  writeNote(
    term,
    term.isSmooth ? "Dots: cells with training rows." : "Grey: no training rows.",
    term.band && "Faded: not clearly different from 0, which lies in the cell’s 95% interval.",
  );
  return chart;
}

/** @param {number} limit @param {number} c @param {boolean} isPassed By a cell without rows. */
function drawKey(limit, c, isPassed) {
  const colours = make("div", { className: "colours" });
  colours.style.background = `linear-gradient(to right, ${data.colours.join()})`;
  const [below, above] = isPassed ? ["≤ ", "≥ "] : ["", ""];
  const scores = [`${below}-${grouped(limit, 3)}`, "0", `${above}+${grouped(limit, 3)}`];
  const ratios = [-limit, 0, limit].map((f) => `×${rounded(Math.exp(f), 3)}`);
  byId("key").replaceChildren(
    `Colour: added to ${data.scales[c]}`,
    colours,
    ...(data.multiplied ? [scores, ratios] : [scores]).map((ends) =>
      make("div", { className: "ends" }, ...ends.map((end) => make("span", {}, end))),
    ),
  );
}

/** @param {string} label @param {string} colour */
function swatch(label, colour) {
  const key = make("span", { className: "swatch" }, label);
  key.style.borderColor = colour;
  return key;
}

/** @param {Term} term @param {(string | null)[]} sentences */
function writeNote(term, ...sentences) {
  if (!term.band) sentences.push("This term has no band.");
  if (term.axes.some((axis) => axis.flattened.length))
    sentences.push("Orange: made flat by an edit.");
  byId("note").textContent = sentences.filter(Boolean).join(" ");
}

/** @param {Axis} axis */
function axisTitle({ feature, remark }) {
  return data.features[feature].name + (remark ? ` (${remark})` : "");
}

/** Outside the drawing, where a long name can wrap. @param {Chart} chart @param {string[]} titles */
function writeTitles(chart, ...titles) {
  const [across, up] = chart.isFlipped ? titles.reverse() : titles;
  const foot = `${across}${chart.isWide ? " (scroll sideways for more)" : ""}\u00a0→`;
  // A tall chart has its ruler on top too, since its foot is off the screen.
  byId("up-title").textContent =
    `${chart.runsDown ? "↓" : "↑"} ${up}${chart.isTall ? `\n${foot}` : ""}`;
  byId("across-title").textContent = foot;
}
