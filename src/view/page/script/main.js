// Draws every panel from what the address chooses, and gives the fixed buttons their work.

import { drawControls } from "./controls.js";
import { data } from "./data.js";
import { keepingPlace, one } from "./dom.js";
import { listPanel } from "./lists.js";
import { drawOpenSession, sessionsPanel } from "./sessions.js";
import { chosenFilters, chosenRange } from "./state.js";
import { select } from "./sums.js";
import { drawTimeline } from "./timeline.js";
import { drawHeadline, drawTotals } from "./totals.js";

const PNG_SCALE = 2;

const panels = [
  drawControls,
  drawHeadline,
  drawTimeline,
  listPanel("detail", "What used it", ["repo", "branch", "pr", "model", "agent", "machine"]),
  listPanel("money", "Where the money went", ["source", "tool", "file", "command", "hook", "startup"]),
  ...(data.isPrivate ? [] : [sessionsPanel(), drawTotals]),
];
/** @type {Element | null} */
let lastUsedPanel = null;
/** @type {Map<Function, string>} */
const drawnFor = new Map();

/**
 * What a panel depends on. Opening a session changes nothing behind it, and the chart's choices change only the chart.
 * @param {Function} draw
 */
function choiceOf(draw) {
  const choice = new URLSearchParams(location.hash.slice(1));
  for (const name of draw === drawTimeline ? ["open"] : ["open", "bars", "split"]) choice.delete(name);
  return String(choice);
}

function drawPage() {
  const view = select(chosenRange(), chosenFilters());
  keepingPlace(lastUsedPanel, () => {
    for (const draw of panels) {
      const choice = choiceOf(draw);
      if (choice !== drawnFor.get(draw)) draw(view);
      drawnFor.set(draw, choice);
    }
  });
  drawOpenSession(view);
}

/**
 * Where the browser refuses the clipboard, the line is selected for the user to copy.
 * @param {Element} pressed
 * @param {HTMLElement} line
 */
async function copy(pressed, line) {
  pressed.addEventListener("blur", () => pressed.replaceChildren("Copy"), { once: true });
  try {
    await navigator.clipboard.writeText(line.textContent);
    pressed.textContent = "Copied";
  } catch {
    getSelection()?.selectAllChildren(line);
    pressed.textContent = "Selected";
  }
}

async function saveCard() {
  const picture = new Image();
  const source = new XMLSerializer().serializeToString(one("#card").getElementsByTagName("svg")[0]);
  picture.src = `data:image/svg+xml,${encodeURIComponent(source)}`;
  await picture.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [picture.width * PNG_SCALE, picture.height * PNG_SCALE];
  canvas.getContext("2d")?.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const link = document.createElement("a");
  [link.href, link.download] = [canvas.toDataURL("image/png"), "xptally-card.png"];
  link.click();
}

/** @param {Event} event */
function onClick({ target }) {
  if (!(target instanceof HTMLElement)) return;
  lastUsedPanel = target.closest(".panel");
  if (target.matches(".paste button")) copy(target, one("code", target.parentElement ?? target));
  if (target.id === "save-card") saveCard();
  if (target.dataset.goto) {
    one(`#${target.dataset.goto}`).scrollIntoView();
    one(`#${target.dataset.goto}`).focus();
  }
}

// It hears a click first, before the panel that was clicked is drawn anew.
addEventListener("click", onClick, { capture: true });
addEventListener("popstate", drawPage);
drawPage();
