// The desk: the guide's two lines, and a key for each label, by pointer or keyboard.

import { $, make, press, write } from "./dom.js";
import { send, state, watch } from "./link.js";

let isHeld = false;

function hold(key) {
  isHeld = true;
  send({ do: "press", key });
}

function letGo() {
  if (isHeld) send({ do: "release" });
  isHeld = false;
}

watch(["machine"], ({ machine: { labels } }) => {
  const keys = labels.map((label, key) => {
    const button = make("button", { textContent: label, title: `Hold to teach “${label}”` });
    button.dataset.key = key;
    button.onpointerdown = (event) => {
      if (event.button) return;
      button.setPointerCapture(event.pointerId);
      hold(key);
    };
    button.onlostpointercapture = letGo;
    return button;
  });
  const letters = labels.join("").length;
  $("keys").className =
    labels.length > 8 || (labels.length > 3 && letters > 32)
      ? "many"
      : labels.length > 3
        ? "several"
        : "";
  $("keys").replaceChildren(...keys);
});

watch(["machine", "frame"], ({ machine, frame: { guide, key } }) => {
  write("news", guide.news);
  write("advice", guide.advice);
  press($("keys").children, (button, index) => {
    button.classList.toggle("advised", machine.labels[index] === guide.key);
    return index === key;
  });
});

/** The key that a keystroke stands for: the focused one, the only label so begun, or by number. */
function keyFor({ key, target }) {
  if ([" ", "Enter"].includes(key)) return Number(target.dataset?.key ?? -1);
  const { labels } = state.machine;
  const begun = labels.filter((label) => label[0].toLowerCase() === key.toLowerCase());
  if (begun.length === 1) return labels.indexOf(begun[0]);
  return /^[1-9]$/.test(key) && key <= labels.length ? key - 1 : -1;
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("dialog, select");
  if (!state.machine || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (event.key === "ArrowRight" && !event.target.matches("input")) send({ do: "deal" });
  else if (keyFor(event) >= 0) hold(keyFor(event));
});
addEventListener("keyup", letGo);
addEventListener("blur", letGo);

$("deal").onclick = () => send({ do: "deal" });
