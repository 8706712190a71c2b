// The list of sessions, and the one that is open.

import { drawChart, sourceColour } from "./chart.js";
import { allDays, data, shortName } from "./data.js";
import { findDay, parseDay, periodName, shortDay } from "./days.js";
import { button, el, fill, heading, one, painted } from "./dom.js";
import { figuresOf, linesOf } from "./lists.js";
import { counted } from "./numbers.js";
import { change, chosen } from "./state.js";
import { select, sumAll, sumBy } from "./sums.js";
import { AMOUNT, matching, replyFigures, searchBox, Table } from "./table.js";

/** As much of an id as commands need. */
const SHORT_ID = 8;
const dialog = /** @type {HTMLDialogElement} */ (one("dialog"));
/** @type {number[][]} */
const rowsOfSession = data.sessions.map(() => []);
for (const [row, label] of data.rows.session?.labels.entries() ?? []) rowsOfSession[label].push(row);

/**
 * The values of a key that a session had.
 * @param {number} session
 * @param {string} key
 */
function labelsIn(session, key) {
  const { names, labels } = data.rows[key];
  return [...new Set(rowsOfSession[session].map((row) => labels[row]))].filter(
    (label) => !names[label].startsWith("("),
  );
}

/** @type {string[]} */
const knownDetails = [];

/** @param {number} session */
function sessionDetail(session) {
  const names = (/** @type {string} */ key) => labelsIn(session, key).map((label) => shortName(key, label));
  const id = data.rows.session.names[session].slice(0, SHORT_ID);
  knownDetails[session] ??= [...["repo", "branch", "pr"].flatMap(names), id].join(" · ");
  return knownDetails[session];
}

/**
 * @param {import("./sums.js").Chosen} view
 * @param {string} search In lower case.
 */
function foundSessions(view, search) {
  const ids = data.rows.session.names;
  const lines = [...sumBy(view, "session")].map(([label, sum]) => ({
    id: ids[label],
    name: shortName("session", label),
    detail: () => sessionDetail(label),
    sum,
    ended: data.sessions[label][2],
    choose: () => change({ open: ids[label] }),
  }));
  const byId = lines.filter(({ id }) => search.trim().length > SHORT_ID && id.startsWith(search.trim()));
  return byId.length ? byId : matching(lines, search);
}

/** @type {import("./table.js").Figure} */
const DAYS_USED = {
  title: "Date",
  text: ({ from, to }) => {
    if (from > to) return "";
    const year = shortDay(to, "year") === shortDay(allDays.to, "year") ? "" : `, ${shortDay(to, "year")}`;
    return (from === to ? "" : `${shortDay(from)} – `) + shortDay(to) + year;
  },
  // The time of day orders those of one day.
  order: ({ sum, ended }) => sum.to + Number(ended?.slice(11).replace(":", "")) / 2400,
};

/** Gives the function that draws the panel. */
export function sessionsPanel() {
  const [title, box, table] = [el("div"), searchBox("Search by title, branch or date"), new Table()];
  fill(one("#sessions"), el("header", "", title, box), table.frame);
  return (/** @type {import("./sums.js").Chosen} */ view) => {
    const drawRows = () => {
      // A day that is asked for by name is shown even if it lies outside the range.
      const dated = findDay(box.value.toLowerCase(), [view.days, allDays]);
      const shown = dated ? select({ from: dated.day, to: dated.day }, view.filters) : view;
      const search = dated?.rest ?? box.value.toLowerCase();
      const lines = foundSessions(shown, search);
      fill(title, heading("Sessions", `${periodName(shown.days)} · ${counted(lines.length, "session")}`));
      const counts = replyFigures(view).map((figure) => ({ ...figure, isSpare: true }));
      if (lines.length) return table.draw("Session", [AMOUNT, DAYS_USED, ...counts], lines);
      const elsewhere = dated ? 0 : foundSessions(select(allDays, view.filters), search).length;
      const widen = () => change({ range: allDays.id, from: null, to: null, bars: null });
      const others =
        elsewhere > 0 && button("link", "widen", widen, `Show the ${counted(elsewhere, "session")} of other days`);
      fill(table.frame, el("p", "empty", "No session matches. ", others));
    };
    box.oninput = drawRows;
    drawRows();
  };
}

/**
 * @param {string} name
 * @param {string} value
 */
function fact(name, value) {
  return value && el("dl", "fact", el("dt", "", name), el("dd", "", value));
}

/** @param {number} session */
function sessionFacts(session) {
  const [, began, ended] = data.sessions[session];
  const [first, last] = [began, ended].map((minute) => parseDay(minute.slice(0, 10)));
  const moment = (/** @type {number} */ day) => `${periodName({ from: day, to: day })},`;
  const when =
    began && `${moment(first)} ${began.slice(11)} to ${first === last ? "" : moment(last)} ${ended.slice(11)}`;
  const names = (/** @type {string} */ key) =>
    labelsIn(session, key)
      .map((label) => data.rows[key].names[label])
      .join(", ");
  const facts = [fact("Session", data.rows.session.names[session]), fact("When", when), fact("Where", names("repo"))];
  return el("div", "blocks", ...facts, fact("Branch", names("branch")), fact("Models", names("model")));
}

/**
 * What `xptally session` says of it, if the page holds that.
 * @param {string} id
 */
function explanation(id) {
  const template = document.querySelector(`template[data-session="${CSS.escape(id)}"]`);
  if (!(template instanceof HTMLTemplateElement)) return undefined;
  const whole = el("div", "", template.content.cloneNode(true));
  for (const figure of whole.querySelectorAll("figure")) drawChart(figure, JSON.parse(figure.dataset.chart ?? ""));
  for (const row of whole.querySelectorAll("tr")) {
    const name = row.querySelector(".name")?.textContent ?? "";
    if (data.parts.source.names.includes(name)) painted(row, sourceColour(name));
  }
  return whole;
}

/**
 * Opens the session that the address names, or closes the one that is open.
 * @param {import("./sums.js").Chosen} view
 */
export function drawOpenSession(view) {
  const id = chosen("open") ?? "";
  const label = data.rows.session?.names.indexOf(id) ?? -1;
  if (label < 0) return dialog.close();
  const only = { key: "session", name: id, label };
  const [all, inView] = [select(allDays, [only]), select(view.days, [...view.filters, only])];
  const [sum, part, whole] = [sumAll(all), sumAll(inView), explanation(id)];
  const [sources, lines] = [new Table(), linesOf(all, "source")];
  const inert = lines.map((line) => ({ ...line, choose: undefined, isChosen: undefined }));
  sources.draw("Source", figuresOf(all, "source", lines), inert);

  const resume = data.sessions[label][3]?.map((line) => line.replaceAll("\n", () => id));
  const paste = (/** @type {string} */ line) =>
    el("div", "paste", el("code", "", line), el("button", "button", "Copy"));
  const scope = data.isFiltered || data.hasSpan ? " of it is on this page" : " in all";
  const narrow = () =>
    change({ open: null, session: id, ...(part.amount ? {} : { range: allDays.id, from: null, to: null }) });
  const content = el(
    "div",
    "document",
    el(
      "header",
      "top",
      el("h2", "", shortName("session", label)),
      button("button", "close", () => dialog.close(), "Close"),
    ),
    el(
      "div",
      "blocks",
      el("p", "figure", el("span", "", String(sum)), el("small", "", scope)),
      part.amount !== sum.amount && el("p", "", `${part} of that is in what you chose: ${periodName(view.days)}.`),
      button("link", "narrow", narrow, "Narrow the page to this session"),
    ),
    el(
      "div",
      "blocks",
      ...(resume ?? []).map(paste),
      !resume && el("p", "quiet", "Its transcript is not on this machine, so it cannot be resumed here."),
    ),
    whole ?? sessionFacts(label),
    !whole && lines.length > 0 && sources.frame,
    !whole && el("p", "small", el("code", "", `xptally session ${id}`), " shows its context and its turns."),
  );
  fill(dialog, content);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// However it is closed, the address follows: back to where it was opened from, if that was this page.
dialog.addEventListener("close", () => {
  if (dialog.open || chosen("open") === null) return;
  if (history.state?.open) history.back();
  else change({ open: null }, "replaceState");
});
// The content fills the dialog, so only a click on the backdrop has the dialog itself for its target.
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
