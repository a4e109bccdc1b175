// The oscilloscope. It has the whole of each trace, and shows it as far as the clock has come.

import { $, press, write } from "./dom.js";
import { touch, watch } from "./link.js";
import { COLOURS, disc, line, slab, surface, text } from "./paint.js";

const BEAMS = [COLOURS.motor, COLOURS.amber];
const CLOSE_UP_S = 0.15;
const PREFIXES = [
  [1e9, "G"],
  [1e6, "M"],
  [1e3, "k"],
  [1, ""],
];
let view,
  isCloseUp = false;

for (const button of $("timebase").children) {
  button.onclick = () => {
    isCloseUp = button.dataset.close === "yes";
    press($("timebase").children, (other) => other === button);
    touch("scope");
  };
}

watch(["machine", "size"], () => (view = surface($("scope"))));

watch(["machine", "size", "frame", "scope"], ({ scope, frame }) => {
  const { pen, width, height, rem } = view;
  const box = {
    left: 0.5 * rem,
    right: width - 0.5 * rem,
    top: 1.6 * rem,
    bottom: height - 1.5 * rem,
  };
  const [start, end] = sweep(scope, frame.now);
  const x = (time) => box.left + ((box.right - box.left) * (time - start)) / (end - start);
  const now = Math.min(frame.now, end, scope.trials.at(-1).end);
  write("scope-title", `Scope: ${scope.title}`);
  slab(pen, 0, 0, width, height, 0, "#07130e");
  graticule(box);
  phases(scope.trials, (time) => x(Math.min(Math.max(time, start), now)), box);
  const sharesScale = scope.part.kind === "meter";
  const courses = scope.traces.map((trace) => course(trace, start, now));
  scope.traces.forEach((trace, channel) => {
    const points = courses[channel];
    if (!points.length) return;
    const values = sharesScale ? scope.traces.flatMap((each) => each.values) : trace.values;
    const [low, high] = sharesScale ? [0, 1] : channel ? [0, 0.22] : [0.32, 1];
    const share = scale(values, trace.unit === "Ω", sharesScale);
    const y = (value) =>
      box.bottom - (box.bottom - box.top) * (low + (high - low) * (0.08 + 0.84 * share(value)));
    const path = points.map(([time, value]) => [x(time), y(value)]);
    line(pen, path, `${BEAMS[channel]}30`, 0.36 * rem);
    line(pen, path, BEAMS[channel], 0.11 * rem);
    disc(pen, ...path.at(-1), 0.17 * rem, "#fff");
    const words = `${trace.title} ${reading(points.at(-1)[1], trace.unit)}`;
    text(
      pen,
      words,
      channel ? box.right : box.left,
      0.85 * rem,
      0.84 * rem,
      BEAMS[channel],
      channel ? "right" : "left",
    );
  });
  const span =
    end - start < 1 ? `${Math.round(1000 * (end - start))} ms` : `${(end - start).toFixed(1)} s`;
  text(pen, `${span} across`, box.right, height - 0.7 * rem, 0.8 * rem, COLOURS.faded, "right");
  text(
    pen,
    "Click any cell, unit, pot or meter",
    box.left,
    height - 0.7 * rem,
    0.8 * rem,
    "#7f9a8c",
    "left",
  );
});

/** The times at the screen's edges. Close up, it triggers on the last change of card, or on the key. */
function sweep({ trials, part }, now) {
  const [first, last] = [trials[0], trials.at(-1)];
  if (!isCloseUp)
    return [
      first.start,
      Math.max(Math.min(last.end, Math.max(now, last.read + 1)), first.start + 1e-3),
    ];
  const edges = trials.flatMap(({ start, cardIn, read, end }) =>
    part.kind === "pot" ? (end > read ? [read] : []) : cardIn > start ? [start, cardIn] : [],
  );
  const trigger = edges.findLast((time) => time <= now) ?? last.cardIn;
  return [trigger - 0.1 * CLOSE_UP_S, trigger + 0.9 * CLOSE_UP_S];
}

/** A trace's points from `start` to `end`, with one at either edge. */
function course({ times, values, holds }, start, end) {
  const points = [];
  for (let n = 1; n < times.length; n++) {
    const [from, to] = [Math.max(times[n - 1], start), Math.min(times[n], end)];
    if (from > to) continue;
    const slope =
      holds || times[n] === times[n - 1]
        ? 0
        : (values[n] - values[n - 1]) / (times[n] - times[n - 1]);
    for (const time of [from, to])
      points.push([time, values[n - 1] + slope * (time - times[n - 1])]);
  }
  return points;
}

/** A function from a value to its height, 0 to 1. Resistance spans decades, so it goes by its log. */
function scale(values, isLog, isCentred) {
  const to = isLog ? Math.log : (value) => value;
  let [low, high] = [Math.min, Math.max].map((pick) => to(values.reduce((a, b) => pick(a, b))));
  if (isCentred) [low, high] = [-1, 1].map((sign) => sign * Math.max(-low, high, 1));
  return (value) => (high > low ? (to(value) - low) / (high - low) : 0.5);
}

function reading(value, unit) {
  if (!unit) return value ? "closed" : "open";
  const [size, prefix] =
    unit === "Ω" ? (PREFIXES.find(([least]) => value >= least) ?? [1, ""]) : [1, ""];
  const digits = (value / size)
    .toFixed(1)
    .replace(/^-0\.0$/, "0.0")
    .replace("-", "−");
  return unit.startsWith("of ") ? `${Math.round(100 * value)}%` : `${digits} ${prefix}${unit}`;
}

function graticule({ left, right, top, bottom }) {
  for (let n = 0; n <= 10; n++) {
    const x = Math.round(left + ((right - left) * n) / 10) + 0.5;
    line(
      view.pen,
      [
        [x, top],
        [x, bottom],
      ],
      "#173326",
      1,
    );
  }
  for (let n = 0; n <= 4; n++) {
    const y = Math.round(top + ((bottom - top) * n) / 4) + 0.5;
    line(
      view.pen,
      [
        [left, y],
        [right, y],
      ],
      "#173326",
      1,
    );
  }
}

/** Shade the times when a card is in, and when the key is down. */
function phases(trials, x, { top, bottom }) {
  const { pen, rem } = view;
  for (const { cardIn, read, end } of trials) {
    for (const [name, from, to, tint] of [
      ["card", cardIn, read, "#d9f4ee12"],
      ["key", read, end, "#e85c3233"],
    ]) {
      slab(pen, x(from), top, x(to) - x(from), bottom - top, 0, tint);
      if (x(to) - x(from) > 2 * rem)
        text(pen, name, (x(from) + x(to)) / 2, top + 0.7 * (bottom - top), 0.76 * rem, "#7f9a8c");
    }
  }
}
