// The page of a run. The server draws everything but the log; the socket says when to ask it again.

import { LogView } from "./log-view.js";
import { keepFresh } from "./refreshing.js";
import { RunSocket } from "./run-socket.js";

const STATUS_WORDS = {
  live: "Live",
  offline: "Offline, reconnecting…",
  ended: "Complete",
  refused: "You may no longer read this log",
};

const MOVING = "#run-state [data-state=running], .set-members :is([data-state=running], [data-state=queued])";

const page = document.getElementById("run");
const log = document.getElementById("log");
const loadedVersions = new WeakMap();

htmx.config.morphIgnore.push("open"); // a refresh leaves opened steps open

function loadOpenSteps() {
  for (const step of page.querySelectorAll("details.step[open]")) {
    const body = step.querySelector(".step-body");
    if (loadedVersions.get(step) === step.dataset.version || body.querySelector("[data-pinned]")) continue;
    loadedVersions.set(step, step.dataset.version);
    htmx.ajax("GET", step.dataset.url, { source: body, target: body, swap: "innerMorph" });
  }
}

page.addEventListener("toggle", loadOpenSteps, true);

page.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#step-']");
  if (link) document.querySelector(link.hash).open = true;
});

// The socket reports changes; the timer keeps durations moving, and serves those who may not use the socket.
const refresh = keepFresh(page, location.pathname, {
  interval: () => (log && !document.querySelector(MOVING) ? 5000 : 1000),
  swap: "none",
  isSettled: () => Boolean(page.querySelector("[data-finished]")),
  after: loadOpenSteps,
});

function followLog() {
  const status = document.getElementById("log-status");
  const jump = document.getElementById("log-jump");
  const view = new LogView(log, () => (document.getElementById("log-trimmed").hidden = false));
  log.addEventListener("scroll", () => (jump.hidden = view.isAtEnd));
  jump.addEventListener("click", () => view.jumpToEnd());

  let midLine = log.dataset.offset !== "0";
  const socket = new RunSocket(log.dataset.socket, log.dataset.offset, {
    onMessage({ type, text }) {
      if (type !== "log") return refresh();
      view.append(midLine ? text.replace(/^.{0,1000}\n/, "") : text);
      midLine = false;
    },
    onStatus(state) {
      status.dataset.status = state;
      status.textContent = STATUS_WORDS[state];
    },
  });
  page.addEventListener("htmx:error", () => socket.drop());
}

if (log) followLog();
