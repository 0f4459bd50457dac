// An empty chart with its axes. Drawings give their positions as shares of its two rulers.

import { highest } from "./numbers.js";

const LEVEL_ROOM = 17; // pixels for the label of one category
const LINE_GREY = "#767676";
const pen = /** @type {CanvasRenderingContext2D} */ (
  document.createElement("canvas").getContext("2d")
);
pen.font = "12px system-ui, sans-serif";

/** @param {string} label */
const widthOf = (label) => pen.measureText(label).width;

/** @param {Ruler} ruler */
const levelsOf = (ruler) => (ruler.isNumeric ? 0 : ruler.ticks.length);

export class Chart {
  /**
   * @param {HTMLElement} area @param {string} name @param {Ruler} first @param {Ruler} second
   * @param {number} strip How far below 0 the shares of the second ruler reach, for a histogram.
   */
  constructor(area, name, first, second, strip = 0) {
    // Categories run down the side, where there is room to read any number of them.
    this.isFlipped = levelsOf(first) > levelsOf(second);
    const [across, up] = this.isFlipped ? [second, first] : [first, second];
    this.leftStrip = this.isFlipped ? strip : 0;
    this.footStrip = strip - this.leftStrip;
    this.runsDown = !up.isNumeric;
    const room = area.clientWidth;
    const upLabels = (room > 600 && up.longTickLabels) || up.tickLabels;
    const longest = highest([0, ...across.tickLabels.map(widthOf)]);
    const isUpright = levelsOf(across) * (longest + 8) > room - 160;
    const foot = 24 + (isUpright ? longest : 0);

    this.height = Math.max(this.runsDown ? 200 : room > 600 ? 320 : 250, LEVEL_ROOM * levelsOf(up));
    this.isTall = this.height > 400;
    this.left = 22 + highest(["rows", ...upLabels].map(widthOf)); // that word names the histogram
    this.top = this.isTall ? foot : across.ratios ? 26 : 12;
    this.right = 20 + highest([0, ...(up.ratios?.tickLabels.map(widthOf) ?? [])]);
    this.width = Math.max(room - this.left - this.right, LEVEL_ROOM * levelsOf(across));

    const [width, height] = [this.left + this.width + this.right, this.top + this.height + foot];
    this.svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    area.replaceChildren(this.svg);
    setAttributes(this.svg, { width, height, role: "img", "aria-label": name });
    this.isWide = width > room + 1;
    this.svg.style.touchAction = `${this.isWide ? "pan-x" : ""} pan-y pinch-zoom`;

    const tile = { id: "hatch", width: 9, height: 9, patternUnits: "userSpaceOnUse" };
    this.add("path", { d: "M0 9L9 0", stroke: LINE_GREY, opacity: 0.4 }, this.add("pattern", tile));
    this.canvas = this.add("g", {});
    this.shade(first.squeezed, second.squeezed, "url(#hatch)");
    this.shade(first.flattened, second.flattened, "#e69f0033");
    this.drawSide(up, upLabels, this.left, -1);
    if (up.ratios) this.drawSide(up.ratios, up.ratios.tickLabels, this.left + this.width, 1);
    this.drawFoot(across, isUpright, this.top + this.height, 1);
    if (this.isTall || across.ratios)
      this.drawFoot(across.ratios ?? across, isUpright, this.top, -1);
    this.marker = this.add("path", { class: "marker", fill: "none", stroke: "#000" });
  }

  /** @param {string} tag @param {Record<string, string | number>} attributes @param {Element} parent */
  add(tag, attributes, parent = this.svg) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    setAttributes(node, attributes);
    return parent.appendChild(node);
  }

  /** @param {number} share */
  x(share) {
    return this.left + ((share + this.leftStrip) * this.width) / (1 + this.leftStrip);
  }

  /** @param {number} share */
  y(share) {
    return this.top + ((this.runsDown ? share : 1 - share) * this.height) / (1 + this.footStrip);
  }

  /** A point, as a path wants it. @param {number} a @param {number} b */
  at(a, b) {
    const [across, up] = this.isFlipped ? [b, a] : [a, b];
    return `${this.x(across).toFixed(2)} ${this.y(up).toFixed(2)}`;
  }

  /** The path of a line. @param {number[]} ends */
  line(...[a0, a1, b0, b1]) {
    return `M${this.at(a0, b0)}L${this.at(a1, b1)}`;
  }

  /** The path of a rectangle. @param {number[]} sides */
  box(...[a0, a1, b0, b1]) {
    return `M${this.at(a0, b0)}L${this.at(a1, b0)}L${this.at(a1, b1)}L${this.at(a0, b1)}Z`;
  }

  /** @param {string[]} paths @param {string} fill */
  fill(paths, fill) {
    return this.add(
      "path",
      { d: paths.join(""), fill, "shape-rendering": "crispEdges" },
      this.canvas,
    );
  }

  /** @param {string[]} paths @param {string} stroke @param {number} width */
  stroke(paths, stroke, width) {
    const style = { fill: "none", stroke, "stroke-width": width, "stroke-linecap": "round" };
    return this.add("path", { d: paths.join(""), ...style }, this.canvas);
  }

  /** The shares of the two rulers under a pointer. @param {PointerEvent} event */
  sharesAt(event) {
    const corner = this.svg.getBoundingClientRect();
    const across = (event.clientX - corner.left - this.x(0)) / (this.x(1) - this.x(0));
    const up = (event.clientY - corner.top - this.y(0)) / (this.y(1) - this.y(0));
    return this.isFlipped ? [up, across] : [across, up];
  }

  /** @param {string} words @param {number} x @param {number} y @param {string} anchor */
  label(words, x, y, anchor, angle = 0) {
    const transform = `translate(${x} ${y}) rotate(${angle})`;
    this.add("text", { transform, "text-anchor": anchor, dy: 4 }).textContent = words;
  }

  /** Cover ranges of the two rulers. @param {number[][]} firsts @param {number[][]} seconds */
  shade(firsts = [], seconds = [], fill = "") {
    const boxes = [
      ...firsts.map(([from, to]) => this.box(from, to, 0, 1)),
      ...seconds.map(([from, to]) => this.box(0, 1, from, to)),
    ];
    for (const d of boxes) this.add("path", { d, fill });
  }

  /** @param {Ruler} ruler @param {string[]} labels @param {number} x @param {1 | -1} outward */
  drawSide(ruler, labels, x, outward) {
    const ys = ruler.ticks.map((tick) => this.y(tick));
    const kept = uncrowded(ys, Array(ys.length).fill(LEVEL_ROOM - 1));
    const marks = kept.map((k) => `M${x} ${ys[k]}h${4 * outward}`).join("");
    this.add("path", { d: `M${x} ${this.y(0)}V${this.y(1)}${marks}`, stroke: LINE_GREY });
    for (const k of kept)
      this.label(labels[k], x + 7 * outward, ys[k], outward > 0 ? "start" : "end");
  }

  /** @param {Ruler} ruler @param {boolean} isUpright @param {number} y @param {1 | -1} outward */
  drawFoot(ruler, isUpright, y, outward) {
    const xs = ruler.ticks.map((tick) => this.x(tick));
    const rooms = ruler.tickLabels.map((label) =>
      isUpright ? LEVEL_ROOM - 1 : widthOf(label) + 6,
    );
    // A label at an end moves inward, or the edge of the chart would cut its digits.
    const edge = this.left + this.width + this.right;
    const middles = xs.map((x, k) => Math.min(Math.max(x, rooms[k] / 2), edge - rooms[k] / 2));
    const kept = uncrowded(middles, rooms);
    const marks = kept.map((k) => `M${xs[k]} ${y}v${4 * outward}`).join("");
    this.add("path", { d: `M${this.x(0)} ${y}H${this.x(1)}${marks}`, stroke: LINE_GREY });
    for (const k of kept) {
      const words = ruler.tickLabels[k];
      if (isUpright) this.label(words, xs[k], y + 8 * outward, outward > 0 ? "end" : "start", -90);
      else this.label(words, middles[k], y + 14 * outward, "middle");
    }
  }
}

/** @param {Element} node @param {Record<string, string | number>} attributes */
function setAttributes(node, attributes) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
}

/** The labels that fit side by side, the two ends first. @param {number[]} at @param {number[]} rooms */
function uncrowded(at, rooms) {
  /** @type {number[]} */
  const kept = [];
  for (const k of at.length ? [0, at.length - 1, ...at.keys()] : []) {
    if (kept.every((j) => Math.abs(at[k] - at[j]) >= (rooms[k] + rooms[j]) / 2)) kept.push(k);
  }
  return kept.sort((a, b) => a - b);
}
