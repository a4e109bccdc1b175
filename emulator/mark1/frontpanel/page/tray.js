// The cards to pick from, pictures coming in, and the visitor's deck going out.

import { $, bytes, make } from "./dom.js";
import { notify, send, watch } from "./link.js";

watch(["machine", "tray", "own"], ({ machine, tray, own }) => {
  const mine = new Set(own.cards.map(({ picture }) => picture));
  $("tray").replaceChildren(
    ...own.cards.map((card) => thumbnail(machine, card, true)),
    ...tray.cards
      .filter(({ picture }) => !mine.has(picture))
      .map((card) => thumbnail(machine, card, false)),
  );
  if (own.count) $("download").href = "my-cards.npz";
  else $("download").removeAttribute("href");
});

function thumbnail({ rows, columns }, { number, label, picture }, own) {
  const canvas = make("canvas", { width: columns, height: rows });
  const image = new ImageData(columns, rows);
  bytes(picture).forEach((grey, cell) =>
    image.data.set([grey * 0.94, grey * 0.91, grey * 0.83, 255], 4 * cell),
  );
  canvas.getContext("2d").putImageData(image, 0, 0);
  const onclick = () => send({ do: "pick", number, own });
  return make(
    "button",
    { className: own ? "own" : "", title: label, onclick },
    canvas,
    make("span", {}, label),
  );
}

async function upload(file) {
  if (!file) return;
  try {
    const reply = await fetch("picture", { method: "POST", body: file });
    if (!reply.ok) notify(await reply.text(), true);
  } catch {
    notify(`${file.name} could not be sent. Is it a picture, and not a very large one?`, true);
  }
}

$("upload").onclick = () => $("file").click();
$("file").onchange = async () => {
  await upload($("file").files[0]);
  $("file").value = "";
};

for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") upload(event.dataTransfer.files[0]);
  });
}
