// Starts the page, keeps what the reader has chosen, and follows a run that has not ended.

import { drawHypotheses } from "./chart.js";
import { drawCode } from "./code.js";
import { drawDiffs } from "./diff.js";
import { byId } from "./dom.js";
import { drawEdges, drawGraph } from "./graph.js";
import { drawPanels, drawVerdict } from "./panels.js";
import { placeName, stateAt } from "./state.js";
import { Timeline } from "./timeline.js";

const POLL_MS = 300;
/** After so many failed polls in a row the page says that the run has stopped, and after so many it stops asking. */
const [MISSES_TO_BE_LOST, MAX_MISSES] = [3, 100];

/** @type {Run} */
let currentRun = JSON.parse(byId("data").textContent ?? "");
/** @type {Place | undefined} */
let chosenPlace;
let isLost = false;
const timeline = new Timeline(() => currentRun, drawPage);

/** @param {Place | string} target A place in the code, or the id of a section. */
function choose(target) {
  if (typeof target !== "string") chosenPlace = target;
  drawPage();
  byId(typeof target === "string" ? target : "code").scrollIntoView({ block: "nearest" });
}

function drawPage() {
  const state = stateAt(currentRun, timeline.seconds);
  const places = [...state.suspects, ...state.failures];
  const found = places.find((it) => chosenPlace && placeName(it) === placeName(chosenPlace)) ?? places.at(0);
  const place = found && { file: found.file, line: found.line };
  drawVerdict(state, timeline.seconds < Infinity ? "replay" : isLost ? "redgreen has stopped" : "running");
  drawGraph(state, place, choose);
  drawCode(currentRun, state, place);
  drawHypotheses(currentRun, state);
  drawDiffs(state.end);
  drawPanels(state);
  timeline.draw(state);
  document.title = `${currentRun.end?.headline ?? "Running"} · ${currentRun.project} · redgreen`;
  const commit = currentRun.end?.report.origin.commit?.slice(0, 7);
  byId("project").textContent = [currentRun.project, commit].filter(Boolean).join(" @ ");
}

function offerThemes() {
  const [root, system] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
}

async function follow() {
  let misses = 0;
  while (!currentRun.end && misses < MAX_MISSES) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    try {
      currentRun = await (await fetch("data")).json();
      misses = 0;
    } catch {
      misses += 1;
    }
    isLost = misses >= MISSES_TO_BE_LOST;
    drawPage();
  }
}

offerThemes();
drawPage();
new ResizeObserver(drawEdges).observe(byId("graph"));
follow();
