// Cabinet 5: a meter and a lamp for each R-unit, the answer in words, and the counters.

import { $, count, make, write } from "./dom.js";
import { send, watch } from "./link.js";
import { COLOURS, line, slab, stroke, surface, text } from "./paint.js";

const SWING = 0.72;
const INK = "#2a2416";
let meters = [];

/** The one label, if there is just one, that R-unit `r` stands for when lit, and when dark. */
export function meaning({ labels, codes }, r) {
  const [dark, lit] = [0, 1].map((bit) => labels.filter((_, n) => ((codes[n] >>> r) & 1) === bit));
  return { lit: lit.length === 1 ? lit[0] : null, dark: dark.length === 1 ? dark[0] : null };
}

watch(["machine"], ({ machine }) => {
  meters = Array.from({ length: machine.rUnits }, (_, r) => {
    const [canvas, lamp, isUsed] = [make("canvas"), make("i"), r < machine.inUse];
    const name = (isUsed && meaning(machine, r).lit) || `R${r}`;
    const title = isUsed ? `R-unit ${r}` : `R-unit ${r} is not needed for these labels`;
    const onclick = () => send({ do: "probe", kind: "meter", r });
    const button = make("button", { title, onclick, disabled: !isUsed }, canvas, lamp, make("span", {}, name));
    return { button, canvas, lamp };
  });
  $("meters").style.setProperty("--across", Math.ceil(Math.sqrt(machine.rUnits / 2)));
  $("meters").replaceChildren(...meters.map(({ button }) => button));
});

watch(["machine", "size"], () => {
  for (const meter of meters) Object.assign(meter, { view: surface(meter.canvas), shown: null });
});

watch(["machine", "size", "frame"], ({ machine, frame }) => {
  meters.forEach((meter, r) => {
    const volts = frame.needles[r] ?? 0;
    if (meter.shown !== volts) drawMeter(meter.view, volts, machine.railVolts);
    meter.shown = volts;
    meter.lamp.classList.toggle("lit", Boolean((frame.lamps >>> r) & 1));
  });
  write("answer", frame.answer ?? "");
  write("twin-answer", frame.twinAnswer ?? "");
  write("clock", clockFace(frame.clock));
  write("trials", count(frame.trials));
  write("corrections", count(frame.corrections));
});

function clockFace(seconds) {
  const hours = Math.floor(seconds / 3600);
  const rest = new Date(Math.round(seconds * 1000)).toISOString().slice(14, 23);
  return `${hours}:${hours < 100 ? rest : rest.slice(0, 5)}`;
}

function drawMeter({ pen, width, height, rem }, volts, rail) {
  const tall = Math.min(height, 0.8 * width);
  const [top, bezel] = [(height - tall) / 2, 0.2 * rem];
  const radius = Math.min(0.56 * width, 0.95 * tall);
  const [x, y] = [width / 2, top + 0.24 * tall + radius];
  const at = (share, reach) => [x + reach * radius * Math.sin(share * SWING), y - reach * radius * Math.cos(share * SWING)];
  const face = pen.createLinearGradient(0, top, 0, top + tall);
  face.addColorStop(0, "#cfc39d");
  face.addColorStop(0.25, "#f5eed8");
  face.addColorStop(1, "#e6d9b0");
  pen.clearRect(0, 0, width, height);
  slab(pen, 0, top, width, tall, 0.4 * rem, COLOURS.well);
  pen.save();
  slab(pen, bezel, top + bezel, width - 2 * bezel, tall - 2 * bezel, 0.25 * rem, face);
  pen.clip();
  for (const [end, colour] of [[-1, "#2b86bd"], [1, "#dd5c2c"]]) {
    pen.beginPath();
    pen.arc(x, y, 0.96 * radius, -Math.PI / 2, -Math.PI / 2 + end * SWING, end < 0);
    stroke(pen, colour, 0.07 * radius);
  }
  for (let mark = -6; mark <= 6; mark++) {
    line(pen, [at(mark / 6, 0.92), at(mark / 6, mark % 3 ? 1.04 : 1.11)], INK, 0.05 * rem);
  }
  if (tall > 2.6 * rem) {
    for (const end of [-1, 1]) text(pen, `${end < 0 ? "−" : "+"}${rail}`, x + end * 0.55 * radius, y - 0.52 * radius, 0.72 * rem, INK);
    text(pen, "V", x, y - 0.62 * radius, 0.72 * rem, "#8b8060");
  }
  // The needle meets a peg just past the end of the scale.
  line(pen, [[x, y], at(Math.min(Math.max(volts / rail, -1.08), 1.08), 1.1)], "#14110a", 0.11 * rem);
  pen.restore();
}
