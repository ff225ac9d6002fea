// Every call to the server. None leaves the page, so a failure never costs what was typed.

export class Failure extends Error {}

const REASONS = {
  400: "The server refused the request as too large or malformed.",
  403: "The server refused the request. Check in another tab that you are signed in and still have the right.",
  404: "The object is gone, or you may no longer see it.",
};

// Signing in again changes the token, so the one in the page is only a fallback.
function csrfToken() {
  const cookie = document.cookie.match(/(?:^|; )jobyard_csrf=([^;]+)/);
  return cookie?.[1] ?? document.querySelector("[name=csrfmiddlewaretoken]").value;
}

async function call(url, options) {
  const reply = await fetch(url, { ...options, redirect: "manual" }).catch(() => {
    throw new Failure("The server cannot be reached. Keep this page open, and try again.");
  });
  if (reply.type === "opaqueredirect") {
    throw new Failure("Your sign-in has expired. Sign in again in another tab, then try again here.");
  }
  if (reply.headers.get("Content-Type") !== "application/json") {
    throw new Failure(REASONS[reply.status] ?? `The server failed with status ${reply.status}. Try again.`);
  }
  return reply.json();
}

export const get = (url, query = "") => call(`${url}?${new URLSearchParams(query)}`);

export function post(url, fields) {
  const body = new URLSearchParams(fields);
  body.set("csrfmiddlewaretoken", csrfToken());
  return call(url, { method: "POST", body });
}

export function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

export function parse(html) {
  return element("template", { innerHTML: html }).content.firstElementChild;
}

// Runs an action, and tells the author if the server could not do its part.
export async function reporting(action) {
  const notices = document.getElementById("notices");
  notices.replaceChildren();
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const notice = element("div", { className: "notice", role: "alert", textContent: error.message });
    const close = element("button", { type: "button", className: "btn-close", ariaLabel: "Dismiss" });
    close.dataset.dismiss = "";
    notice.append(close);
    notices.replaceChildren(notice);
  }
}
