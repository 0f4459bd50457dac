// Reading one term. The boxes hold the state: the pointer and the keys only write in them.

/** @import { Chart } from "./chart.js" */
import { drawLines, drawMap } from "./drawings.js";
import { cautions, cellOf, Field, halfWidth } from "./fields.js";
import { grouped, rounded, signed } from "./numbers.js";
import { answer, byId, data, make, onResize, pickerById, tableLine } from "./page.js";

/** For each key: the direction on the screen (0 is across), and how many bins to move. @type {Record<string, number[]>} */
const MOVES = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowDown: [1, -1],
  ArrowUp: [1, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
  PageDown: [1, -10],
  PageUp: [1, 10],
};

export class TermReader {
  picker = /** @type {HTMLSelectElement} */ (pickerById("term"));
  classPicker = pickerById("class");
  listing = /** @type {HTMLDetailsElement} */ (byId("listing"));
  /** By feature, so that a value stays when another term uses it. @type {Map<number, Field>} */
  kept = new Map();
  /** Whether the reader has chosen a value, which a passing mouse must then leave alone. */
  isPinned = false;
  /** Where a finger came down, until it drags sideways. @type {PointerEvent | null} */
  touch = null;

  constructor() {
    if (this.classPicker) this.classPicker.value = String(this.term.mainClass);
    this.chart = this.open();
    this.picker.onchange = () => this.open();
    this.classPicker?.addEventListener("change", () => this.draw());
    this.listing.ontoggle = () => this.list();
    const area = byId("chart");
    area.onpointerdown = area.onpointermove = area.onpointerup = (event) => this.point(event);
    area.onkeydown = (event) => this.press(event);
    onResize(area, () => this.draw());
  }

  get term() {
    return data.terms[Number(this.picker.value)];
  }

  get c() {
    return Number(this.classPicker?.value ?? 0);
  }

  get fields() {
    return this.term.axes.map(({ feature }) => this.kept.get(feature) ?? this.newField(feature));
  }

  get places() {
    return this.fields.map((field) => field.placeIn(this.term));
  }

  /** The term's axis that each of the chart's rulers shows; a level's lines need none. */
  get ruled() {
    return this.term.scales.length ? [this.term.along] : [0, 1];
  }

  /** Go to a term, at these values and for this class. @param {number} k @param {string[]} values */
  show(k, values = [], c = this.c) {
    this.picker.value = String(k);
    if (this.classPicker) this.classPicker.value = String(c);
    for (const [n, value] of values.entries()) this.fields[n].box.value = value;
    this.isPinned ||= values.length > 0;
    this.open();
    location.assign("#terms"); // a step in the history, so that Back returns to the line
    byId("chart").focus({ preventScroll: true });
  }

  /** @param {number} i */
  newField(i) {
    const field = new Field(data.features[i], `value-${i}`);
    /** @param {number} count */
    const step = (count) => this.step(this.fields.indexOf(field), count);
    for (const [count, sign, words] of /** @type {const} */ ([
      [-1, "‹", "previous"],
      [1, "›", "next"],
    ])) {
      const button = make("button", { className: "step", onclick: () => step(count) }, sign);
      button.setAttribute("aria-label", `The ${words} bin of ${field.feature.name}`);
      field.controls.append(button);
    }
    field.box.oninput = () => this.pin();
    field.box.onkeydown = (event) => {
      if (field.feature.levels || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      step(MOVES[event.key][1]);
    };
    this.kept.set(i, field);
    return field;
  }

  /** @returns {Chart} */
  open() {
    byId("term-fields").replaceChildren(...this.fields.map((field) => field.element));
    return this.draw();
  }

  /** @returns {Chart} */
  draw() {
    const draw = this.term.scales.length ? drawLines : drawMap;
    const k = Number(this.picker.value);
    this.chart = draw(this.term, data.names[k], this.c);
    this.chart.marker.id = "marker";
    byId("doubt").textContent = data.doubts[data.marks[k]] ?? "";
    byId("reader").classList.toggle("tall", this.chart.isTall);
    this.read();
    return this.chart;
  }

  pin() {
    this.isPinned = true;
    this.read();
  }

  /** @param {PointerEvent} event */
  point(event) {
    if (event.pointerType === "touch" && !this.isMeant(event)) return;
    const isChoosing = event.buttons > 0 || event.type === "pointerup";
    if (event.target === event.currentTarget || (this.isPinned && !isChoosing)) return;
    const shares = this.chart.sharesAt(event);
    for (const [r, n] of this.ruled.entries()) {
      const axis = this.term.axes[n];
      const gaps = axis.drawn.map((_, b) =>
        Math.max(axis.low[b] - shares[r], shares[r] - axis.high[b]),
      );
      const nearest = gaps.reduce((best, gap, b) => (gap < gaps[best] ? b : best), 0);
      if (gaps[nearest] < 0.1) this.fields[n].moveTo(this.term, axis.drawn[nearest]);
    }
    this.isPinned ||= isChoosing;
    this.read();
  }

  /** A finger picks a value by a tap or a sideways drag. Other moves scroll. @param {PointerEvent} event */
  isMeant(event) {
    if (event.type === "pointerdown") this.touch = event;
    if (!this.touch || event.type === "pointerup") return true; // a scroll ends without this event
    const sideways = Math.abs(event.clientX - this.touch.clientX);
    const isDrag =
      !this.chart.isWide && sideways > 4 + Math.abs(event.clientY - this.touch.clientY);
    if (isDrag) this.touch = null;
    return isDrag;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!(event.key in MOVES) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [direction, count] = MOVES[event.key];
    const ruler = this.chart.isFlipped ? 1 - direction : direction;
    const n = this.term.axes.length === 1 ? 0 : (this.ruled[ruler] ?? 1 - this.term.along);
    const sign = direction === 1 && this.chart.runsDown ? -1 : 1;
    this.step(n, sign * count * (event.shiftKey ? 10 : 1));
    if (this.chart.isTall) this.chart.marker.scrollIntoView({ block: "center", inline: "nearest" });
  }

  /** Move along axis n by a number of bins. @param {number} n @param {number} count */
  step(n, count) {
    const { listed } = this.term.axes[n];
    const place = this.places[n];
    const ahead = listed.filter((other) => !(count > 0 ? other <= place : other >= place));
    const next = (count > 0 ? ahead : ahead.reverse()).slice(0, Math.abs(count)).pop();
    if (next !== undefined) this.fields[n].moveTo(this.term, next);
    this.pin();
  }

  read() {
    const { term, c, fields, places } = this;
    const problem = fields.map((field) => field.check()).find(Boolean);
    this.mark(problem ? [] : places);
    this.list();
    if (problem) {
      answer(byId("readout"), [problem], true);
      byId("detail").textContent = "";
      return;
    }
    const cell = cellOf(term, places);
    const score = term.scores[c][cell];
    const half = halfWidth(term, c, cell);
    const bins = fields.map(
      (field, n) => `${field.feature.name}: ${term.axes[n].labels[places[n]]}`,
    );
    const where = bins.join(", with ") + (bins.length === 2 ? "," : "");
    const rest = `${half ? ` ±\u00a0${grouped(half, 2)}` : ""} to the ${data.scales[c]}`;
    answer(byId("readout"), [`${where} adds `, make("strong", {}, signed(score)), rest]);
    const weight = term.weights[cell];
    const rows = weight
      ? `Training rows here, by weight: ${rounded(weight)}.`
      : "No training row lies here.";
    const factor = data.multiplied
      ? `That multiplies ${data.multiplied} by ${rounded(Math.exp(score), 4)}. `
      : "";
    byId("detail").textContent =
      `To more digits: ${rounded(score, 8)}. ${factor}${rows} ${cautions(fields)}`;
  }

  /** Outline the picked bin of each axis, across the whole chart. @param {number[]} places */
  mark(places) {
    const outlines = this.ruled.map((n, r) => {
      const { drawn, low, high } = this.term.axes[n];
      const b = drawn.indexOf(places[n]);
      if (b < 0) return "";
      const [from, to] = [low[b], high[b]];
      return r === 0 ? this.chart.box(from, to, 0, 1) : this.chart.box(0, 1, from, to);
    });
    this.chart.marker.setAttribute("d", outlines.join(""));
  }

  /** The scores along the longer axis; for a pair, at the picked value of the other. */
  list() {
    const { term, c, fields, places } = this;
    const n = term.axes[1]?.listed.length > term.axes[0].listed.length ? 1 : 0;
    const other = fields[1 - n];
    const table = byId("scores");
    const view = [this.listing.open, this.picker.value, c, places[1 - n]].join();
    if (table.dataset.view === view) return; // a long table is slow to build
    table.dataset.view = view;
    table.replaceChildren();
    if (!this.listing.open || Number.isNaN(other?.bin)) return;
    const held = other
      ? `, with ${other.feature.name}: ${term.axes[1 - n].labels[places[1 - n]]}`
      : "";
    const head = tableLine(fields[n].feature.name + held, ["adds", "rows"]);
    head.className = "total";
    table.append(head);
    for (const place of term.axes[n].listed) {
      const cell = cellOf(
        term,
        places.map((each, m) => (m === n ? place : each)),
      );
      table.append(
        tableLine(term.axes[n].labels[place], [
          signed(term.scores[c][cell]),
          rounded(term.weights[cell]),
        ]),
      );
    }
  }
}
