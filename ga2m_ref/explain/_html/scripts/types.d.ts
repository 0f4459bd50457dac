// What __init__.py and data.py put in the page. A "share" is a position along an axis, from 0 to 1.
// A "bin" is one of a feature's own bins: missing, the values in order, unseen. A "place" is a
// position along an axis of a term's table: the bin itself or, in a pair, a group of bins.

interface Shared {
  link: "identity" | "log" | "logit" | "softmax";
  /** One for each score: for each class with the softmax link, and otherwise just one. */
  intercept: number[];
  classes: string[];
  /** The name of each term. */
  names: string[];
  /** For each term, a reason to read it with care, or an empty text. */
  marks: string[];
  /** For each score, what its total is. */
  totalNames: string[];
}

interface Rows extends Shared {
  /** For each row, its prediction in words. */
  headlines: string[];
  /** Row × term. */
  values: string[][];
  /** Row × term × score. */
  parts: number[][][];
  /** Row × score. */
  offsets: number[][] | null;
  /** For each row, its values that are unlike any in training. */
  cautions: string[][];
}

interface Model extends Shared {
  /** For each score, what the terms are added to. */
  scales: string[];
  bandName: string;
  /** What exp(score) multiplies, if anything. */
  multiplied: string | null;
  /** For each mark, what it means. */
  doubts: Record<string, string>;
  lineColours: string[];
  check: Check | null;
  /** Null if a row has no interval. */
  errors: Errors | null;
  /** 101 colours, from the lowest score through zero to the highest. */
  colours: string[];
  /** By column position; only those that some term uses. */
  features: Record<number, Feature>;
  terms: Term[];
  /** In the file, a term gives each of its axes as a position in this list. */
  axes: Axis[];
  /** The terms' positions, the most important first. */
  order: number[];
}

interface Feature {
  name: string;
  /** A value equal to a cut belongs to the bin below it. */
  cuts: number[];
  span: [number, number];
  /** Its values, if they are few. */
  values: number[];
  /** A label for each bin, if the feature holds categories. */
  levels: string[] | null;
  /** Each bin's place in a pair. */
  pairBins: number[];
  typicalBin: number;
  /** Some training row had no value. */
  hadGaps: boolean;
  /** It had no values in training, so the model takes any value as missing. */
  wasEmpty: boolean;
}

interface Term {
  axes: Axis[];
  /** Score × cell. A pair's cells are in row-major order. */
  scores: Float64Array[];
  /** How far the band reaches on each side of the score, in the code that halfWidth reads. */
  band: Float64Array[] | null;
  weights: number[];
  isSmooth: boolean;
  mainClass: number;
  /** For each score, the ruler of a chart of lines. A heat map has none. */
  scales: Scale[];
  /** The axis along which the lines run. */
  along: number;
  /** The histogram under them: two shares and a height for each bar. */
  density: [number, number, number][];
  /** For each score, the partial residuals of groups of test rows. */
  dots: Dot[][] | null;
}

/** The covariance, as _covariance.py and _inference/intervals.py describe it. */
interface Errors {
  /** A large model's tables are so rounded that a width can be off by some per cent. */
  isRough: boolean;
  /** How many standard errors an interval reaches. */
  reach: number;
  /** Score × rank. */
  intercept: number[][];
  terms: TermError[];
  /** By feature: end × score. How fast the error grows beyond the training range. */
  drifts: Record<number, number[][]>;
}

interface TermError {
  /** (Score and rank) × cell or, for a spline, × product of its bases' columns. */
  root: Float64Array[];
  /** Axis × column × place. */
  bases: Float64Array[][];
  /** Score × cell: the deviation that a cell shares with no other. */
  own: Float64Array[];
}

/** A table, before page.js unpacks it. */
interface Packed {
  start: number;
  width: number;
  shape: [number, number, number];
  step: number;
}

/** Shares: across; and up, for the low end of its bar, for itself and for the high end. */
type Dot = [number, number, number, number];

/** A drawn bin of a line, with the shares of its score and of the ends of its band. */
interface Bin {
  b: number;
  low: number;
  height: number;
  high: number;
}

/** The test rows' actual values against their predictions, for each class that is named. */
interface Check {
  scale: Scale;
  dots: Dot[][];
  names: string[];
}

interface Ruler {
  /** Whether it is a number line. If not, scores are drawn as dots. */
  isNumeric: boolean;
  ticks: number[];
  tickLabels: string[];
  longTickLabels?: string[];
  squeezed?: [number, number][];
  flattened?: [number, number][];
  /** A second ruler, on the opposite side. */
  ratios?: Ruler;
}

interface Scale extends Ruler {
  /** The numbers at the shares 0 and 1. */
  low: number;
  high: number;
}

interface Axis extends Ruler {
  feature: number;
  /** One for each place. */
  labels: string[];
  /** The places that play a part in the model. */
  listed: number[];
  /** The places in the chart, with the shares at which each starts and ends. */
  drawn: number[];
  low: number[];
  high: number[];
  middles: number[];
  flattened: [number, number][];
  /** The place and the label of each level, if there are only a few. */
  levels: [number, string][];
  /** 1 if the missing bin is drawn apart from a number line. */
  nApart: number;
  remark: string;
}

/** One term's line of a sum. */
interface Step {
  label: string | Node;
  /** What it adds to each score. */
  sizes: number[];
  mark?: string;
}

type Box = HTMLInputElement | HTMLSelectElement;

/** A typed row: the lines of its sum, and the text of each box. */
interface Row {
  steps: Step[];
  texts: string[];
}
