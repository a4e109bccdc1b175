// Cabinet 2: the monitor lamps, and the switches that the visitor draws on.

import { Board } from "./board.js";
import { $, bytes } from "./dom.js";
import { send, state, watch } from "./link.js";
import { COLOURS, disc, lamp, line, ring } from "./paint.js";

// Above a lamp's own four bits: which ring it wears.
const RINGS = [null, COLOURS.plus, COLOURS.minus, COLOURS.motor];
const [EXCITES, INHIBITS, PROBED] = [16, 32, 48];
// A stroke is as bold as the figures on the cards.
const BRUSH_CELLS = 1.35;

const monitor = new Board($("monitor"), (pen, width, height, look) => {
  lamp(pen, width / 2, height / 2, width / 2, look & 15);
  if (look >> 4) ring(pen, width / 2, height / 2, 0.39 * width, RINGS[look >> 4], 0.22 * width);
});

const switches = new Board($("switches"), (pen, width, height, isOn) => {
  const [x, y] = [width / 2, height / 2];
  const tip = y + (isOn ? -0.22 : 0.22) * height;
  disc(pen, x, y, (isOn ? 0.46 : 0.3) * width, isOn ? "#c9b98c" : "#303835");
  pen.lineCap = "round";
  line(
    pen,
    [
      [x, y],
      [x, tip],
    ],
    isOn ? "#fff" : "#7b857f",
    (isOn ? 0.34 : 0.22) * width,
  );
});

watch(["machine", "size"], ({ machine }) => {
  for (const board of [monitor, switches]) board.layOut(machine.rows, machine.columns);
});

watch(["machine", "size", "frame", "scope"], ({ frame, scope }) => {
  const lamps = bytes(frame.sLamps);
  if (scope.part.kind === "cell") lamps[scope.part.index] += PROBED;
  else for (const [cell, , sign] of scope.cords) lamps[cell] += sign > 0 ? EXCITES : INHIBITS;
  monitor.draw(lamps);
  switches.draw(bytes(frame.switches));
});

$("monitor").onclick = (event) => {
  const part = monitor.partAt(event);
  if (part) send({ do: "probe", kind: "cell", index: part.index });
};

// A click throws one switch. A drag draws, or rubs out with Shift or the right button.
let stroke = null;

$("switches").onpointerdown = (event) => {
  const from = switches.partAt(event);
  if (!from) return;
  $("switches").setPointerCapture(event.pointerId);
  const rubsOut = event.shiftKey || event.button === 2;
  stroke = { from, on: !rubsOut, wasOn: bytes(state.frame.switches)[from.index], hasMoved: false };
  if (stroke.on && !stroke.wasOn) send({ do: "draw", switches: [from.index], on: true });
};

$("switches").onpointermove = (event) => {
  const to = stroke && switches.partAt(event);
  if (!to || to.index === stroke.from.index) return;
  send({ do: "draw", switches: underBrush(stroke.from, to), on: stroke.on });
  Object.assign(stroke, { from: to, hasMoved: true });
};

$("switches").onlostpointercapture = () => {
  if (stroke?.wasOn && !stroke.hasMoved)
    send({ do: "draw", switches: [stroke.from.index], on: false });
  stroke = null;
};

$("switches").oncontextmenu = (event) => event.preventDefault();
$("clear").onclick = () => send({ do: "clear" });

function underBrush(from, to) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const radius = Math.max((BRUSH_CELLS * switches.columns) / 20, 0.5);
  return [...Array(switches.rows * switches.columns).keys()].filter((index) => {
    const x = (index % switches.columns) + 0.5 - from.x;
    const y = Math.floor(index / switches.columns) + 0.5 - from.y;
    const along = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy), 0), 1);
    return Math.hypot(x - along * dx, y - along * dy) <= radius;
  });
}
