// Sphinx ranks whole pages, counts a word once, and cannot find a formula. This ranks sections by
// BM25, so that a hit opens where the words are. scripts/book_extension.py writes SECTIONS.
"use strict";

const stemmer = new Stemmer();
const JAPANESE = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー";
const WORD = new RegExp(`[${JAPANESE}]|(?:(?![${JAPANESE}])[\\p{L}\\p{N}])+`, "gu");
// The words that make a question say nothing about its topic.
const IGNORED = new Set([...stopwords, ...`how why what when which where who do does did can should
  i my me we you your work works mean means use get about from an 方法 意味 理由 仕組み 違い 何`.split(/\s+/)]);
// What readers type, and what the book says. Both sides are searched as the first.
const SYNONYMS = [
  ["r2", /\br(\^\{?2|[ _-]squared)/g],
  ["multiclass", /\bmulti[ -]class|\bmultinomial|\b(three or more|more than two|several|many) classes/g],
  ["heatmap", /\bheat[ -]?maps?\b/g],
  ["shapley", /\bshap\b/g],
  ["nan", /\b(missing|nulls?)\b/g],
  ["category", /\bcategorical\b/g],
  ["monotone", /\bmonotonic(ity)?\b/g],
  ["partial dependence", /\bpdp\b/g],
];
if (document.documentElement.lang === "ja") SYNONYMS.push(
  ["r2", /決定係数/g],
  ["訓練データ", /学習データ/g],
  ["交互作用", /相互作用/g],
  ["特徴量", /説明変数/g],
  ["過学習", /過剰適合|過適合|オーバーフィッティング/g],
  ["早期終了", /アーリーストッピング|早期打ち切り/g],
  ["負", /マイナス/g],
);

// Japanese has no spaces, so each of its characters counts as a word, and a term is a run of them.
function words(text) {
  let plain = text.normalize("NFKC").toLowerCase()
    .replace(/(?<=\p{L}{3})is(?=e[sd]?\b|ing\b|ation)/gu, "iz");
  for (const [word, others] of SYNONYMS) plain = plain.replace(others, word);
  return (plain.match(WORD) ?? [])
    .filter(word => !stopwords.includes(word))
    .map(word => stemmer.stemWord(word));
}
const spaced = text => ` ${words(text).join("  ")} `;
// A word in katakana stays whole. The browser would cut one that it does not know into letters.
const SEGMENTER = new Intl.Segmenter("ja", { granularity: "word" });
const cut = text => text.split(/([\p{sc=Katakana}ー]+)/u).flatMap((part, k) =>
  k % 2 ? [part] : [...SEGMENTER.segment(part)].map(({ segment }) => segment));

// The words of a query that name its topic. In Japanese, those in hiragana alone are grammar.
function topicOf(query) {
  const isGrammar = piece => IGNORED.has(piece) || /^\p{sc=Hiragana}+$/u.test(piece);
  const text = cut(query.normalize("NFKC").toLowerCase()).map(piece => isGrammar(piece) ? " " : piece).join("");
  return words(text).length ? text : query;
}

function termsOf(query) {
  const runs = new RegExp(`([${JAPANESE}]+)`, "u");
  return topicOf(query).split(runs).flatMap(run => runs.test(run)
    ? cut(words(run).join("")).map(piece => words(piece).join("  "))
    : words(run));
}

function rankSections(query, wanted) {
  const count = (text, phrase) => text.split(` ${phrase}`).length - 1;
  const sections = SECTIONS.map(section => ({
    ...section,
    top: spaced(section.chapter),
    head: spaced(`${section.title} ${section.bold}`),
    body: spaced(section.text),
    code: spaced(section.code),
  }));
  const usualLength = sections.reduce((sum, { body }) => sum + body.length, 0) / sections.length;
  const times = ({ head, body, code }, phrase) =>
    4 * count(head, phrase) + 0.3 * Math.min(count(code, phrase), 2)
    + count(body, phrase) / (0.7 + 0.3 * body.length / usualLength);

  // A word that no section has may be the start of one. The whole phrase counts as a word too.
  const terms = wanted.map(word => sections.some(s => times(s, `${word} `)) ? `${word} ` : word);
  const phrases = terms.length > 1 ? [...terms, `${wanted.join("  ")} `] : terms;
  const rarity = phrases.map(phrase =>
    Math.log(1 + sections.length / (1 + sections.filter(s => times(s, phrase)).length)));
  const name = query.trim().replace(/\(\)$/, "");
  // If no section has all the words, those with the most of them are the hits.
  const matched = sections.map(s => terms.filter(term => times(s, term)).length);
  const most = Math.max(1, ...matched);
  const hits = sections.filter((_, k) => matched[k] === most);
  for (const hit of hits) {
    hit.score = phrases.reduce((sum, phrase, k) =>
      sum + rarity[k] * times(hit, phrase) / (times(hit, phrase) + 2), 0);
    if (terms.every(term => count(hit.top, term))) hit.score *= 1.5;
    // The chapters explain, so they lead, unless the query is spelled like a name in the code.
    const named = /_|\.|.[A-Z][a-z]/.test(name) && `.${hit.title}`.endsWith(`.${name}`);
    hit.score *= hit.api ? (named ? 3 : 0.4) : hit.page.startsWith("notebooks/") ? 1 : 0.85;
  }
  return hits.sort((a, b) => b.score - a.score);
}

// The words of a text that the terms found, as the text spells them.
function foundIn(text, terms) {
  const synonyms = SYNONYMS.map(([, others]) => others.source);
  const japanese = terms.filter(term => new RegExp(`^[${JAPANESE}]`, "u").test(term));
  const choices = [...synonyms, ...japanese.map(term => term.replaceAll(" ", "")), WORD.source];
  return [...text.matchAll(new RegExp(choices.join("|"), "giu"))].filter(([word]) =>
    terms.some(term => spaced(word).includes(` ${term}${term.length < 5 ? " " : ""}`)));
}

function excerpt(text, terms) {
  const sentences = text.split(/(?<=[.?!] |。)/);
  const found = sentences.map(s => terms.filter(term => spaced(s).includes(` ${term}`)).length);
  const best = sentences[found.indexOf(Math.max(...found))];
  const start = Math.max(0, (foundIn(best, terms)[0]?.index ?? 0) - 160);
  return `${start ? "…" : ""}${best.slice(start, start + 240)}${best.length > start + 240 ? "…" : ""}`;
}

const add = (parent, tag, properties) =>
  parent.appendChild(Object.assign(document.createElement(tag), properties));

function addMarked(parent, text, terms) {
  let end = 0;
  for (const { 0: word, index } of foundIn(text, terms)) {
    parent.append(text.slice(end, index));
    add(parent, "span", { className: "highlighted", textContent: word });
    end = index + word.length;
  }
  parent.append(text.slice(end));
}

Search.query = query => {
  const terms = termsOf(query);
  const pages = new Map();
  for (const hit of rankSections(query, terms)) {
    pages.set(hit.page, [...(pages.get(hit.page) ?? []), hit]);
  }
  const best = [...pages.values()].map(hits => hits.slice(0, 3));
  const total = hits => hits.reduce((sum, hit, k) => sum + hit.score / 3 ** k, 0);
  for (const hits of best.sort((a, b) => total(b) - total(a))) {
    const item = add(Search.output, "li");
    add(item, "strong", { textContent: hits[0].chapter });
    for (const { page, anchor, title, text } of hits) {
      const line = add(item, "p");
      // The page that opens marks the words of this parameter.
      const found = new Set(foundIn(`${title} ${text}`, terms).map(([word]) => word.toLowerCase()));
      const marks = [...found].filter(word => !word.includes(" ")).join(" ");
      const href = `${page}.html?highlight=${encodeURIComponent(marks)}#${anchor}`;
      addMarked(add(line, "a", { href }), title, terms);
      addMarked(add(line, "span"), text && `: ${excerpt(text, terms)}`, terms);
    }
  }
  _finishSearch(pages.size);
};
