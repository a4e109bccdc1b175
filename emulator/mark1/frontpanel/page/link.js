// The line to the server. `state` holds the latest of each section that it has sent.

import { $ } from "./dom.js";

const RETRY_MS = 1000;
const NOTICE_MS = 9000;

export const state = {};
const watchers = [];
const changed = new Set();
let socket, noticeTimer;

/** Call `draw(state)` in the next animation frame after any of `sections` has changed. */
export function watch(sections, draw) {
  watchers.push({ sections, draw });
}

/** Have everything drawn again that depends on `sections`. */
export function touch(...sections) {
  if (!changed.size) requestAnimationFrame(drawChanged);
  for (const section of sections) changed.add(section);
}

export function send(action) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(action));
}

export function notify(text, isError) {
  const notice = $("notice");
  notice.textContent = text;
  notice.classList.toggle("error", isError);
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

export function connect() {
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.onopen = () => showOffline(false);
  socket.onclose = () => {
    showOffline(true);
    setTimeout(connect, RETRY_MS);
  };
  socket.onmessage = ({ data }) => {
    const { notice, ...sections } = JSON.parse(data);
    if (notice) return notify(notice.text, notice.isError);
    Object.assign(state, sections);
    touch(...Object.keys(sections));
  };
}

function showOffline(isOffline) {
  document.body.classList.toggle("offline", isOffline);
  $("offline").hidden = !isOffline;
}

function drawChanged() {
  const due = watchers.filter(({ sections }) => sections.some((name) => changed.has(name)));
  changed.clear();
  if (!state.frame) return;
  for (const { draw } of due) draw(state);
  document.dispatchEvent(new CustomEvent("drawn", { detail: state }));
}
