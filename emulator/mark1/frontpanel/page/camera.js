// Cabinet 1: the card, and the cells on which the lens throws it upside down.

import { Board } from "./board.js";
import { $, bytes, write } from "./dom.js";
import { send, state, watch } from "./link.js";
import { COLOURS, disc, mix, ring, slab } from "./paint.js";

const SHADES = 31;
const [NO_CARD, PROBED] = [32, 64];
const shade = (byte) => byte >> 3;

const card = new Board($("card"), (pen, width, height, look) => {
  if (look !== NO_CARD) slab(pen, 0, 0, width, height, 0, mix("#1d1f1e", "#f7f2e2", look / SHADES));
});

const retina = new Board($("retina"), (pen, width, height, look) => {
  const [x, y] = [width / 2, height / 2];
  disc(pen, x, y, 0.43 * width, mix("#1b2423", "#d9f4ee", (look & SHADES) / SHADES));
  if (look & PROBED) ring(pen, x, y, 0.38 * width, COLOURS.motor, 0.22 * width);
});

const cellCount = () => state.machine.rows * state.machine.columns;

watch(["machine", "size"], ({ machine }) => {
  for (const board of [card, retina]) board.layOut(machine.rows, machine.columns);
});

watch(["machine", "size", "frame", "scope"], ({ frame, scope }) => {
  card.draw(frame.card ? bytes(frame.card).map(shade) : Array(cellCount()).fill(NO_CARD));
  const cells = bytes(frame.cells).map(shade);
  if (scope.part.kind === "cell") cells[cellCount() - 1 - scope.part.index] += PROBED;
  retina.draw(cells);
  write(
    "card-caption",
    frame.card ? (frame.label ? `Card: ${frame.label}` : "Your card") : "No card",
  );
});

$("retina").onclick = (event) => {
  const part = retina.partAt(event);
  if (part) send({ do: "probe", kind: "cell", index: cellCount() - 1 - part.index });
};
