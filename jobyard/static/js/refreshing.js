// Fetches a server-rendered part again, while the page is visible.

const SHORTEST_PAUSE = 250;
const LONGEST_PAUSE = 5000;

/**
 * Refreshes after each `interval()` milliseconds, until `isSettled()` or until the server refuses.
 * Gives a function that asks for a refresh soon. There is one request at a time, and the pause
 * after it grows with the time that it took, so a busy run cannot swamp the server.
 */
export function keepFresh(part, url, { interval, swap, isSettled = () => false, after = () => {} }) {
  let timer;
  let busy = false;
  let wanted = false;
  let refused = false;

  part.addEventListener("htmx:response:error", ({ target, detail }) => {
    refused ||= target === part && detail.ctx.response.status < 500;
  });

  async function refresh() {
    wanted = true;
    if (busy || refused || document.hidden || isSettled()) return;
    clearTimeout(timer);
    busy = true;
    wanted = false;
    const began = performance.now();
    await htmx.ajax("GET", url, { source: part, target: part, swap });
    after();
    await htmx.timeout(Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, 3 * (performance.now() - began))));
    busy = false;
    timer = setTimeout(refresh, wanted ? 0 : interval());
  }

  document.addEventListener("visibilitychange", refresh);
  timer = setTimeout(refresh, interval());
  return refresh;
}
