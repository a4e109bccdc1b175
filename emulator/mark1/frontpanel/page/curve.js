// The learning curve of the machine and of its ideal twin.

import { $, count, write } from "./dom.js";
import { watch } from "./link.js";
import { COLOURS, disc, line, slab, surface, text } from "./paint.js";

const percent = (share) => `${share < 1 ? Math.min(Math.round(100 * share), 99) : 100}%`;
let view;

watch(["machine", "size"], () => (view = surface($("curve"))));

watch(["machine", "size", "curve"], ({ machine, curve }) => {
  const { pen, width, height, rem } = view;
  const [left, right, top, bottom] = [2.9 * rem, width - 0.9 * rem, 0.9 * rem, height - 1.6 * rem];
  const [trial, score, twinScore] = curve.at(-1) ?? [0];
  const end = axisEnd(trial);
  const at = (trials, share) => [
    left + ((right - left) * trials) / end,
    bottom - (bottom - top) * share,
  ];
  const label = (words, x, y, align) => text(pen, words, x, y, 0.82 * rem, COLOURS.faded, align);
  slab(pen, 0, 0, width, height, 0, COLOURS.well);
  for (const share of [0, 0.5, 1]) {
    line(pen, [at(0, share), at(end, share)], "#2c3431", 1);
    label(percent(share), left - 0.4 * rem, at(0, share)[1], "right");
  }
  label("0", left, bottom + 0.85 * rem);
  label(count(end / 2), (left + right) / 2, bottom + 0.85 * rem);
  label(`${count(end)} trials`, right + 0.4 * rem, bottom + 0.85 * rem, "right");
  for (const [when, action] of machine.events.filter(([when]) => when <= trial)) {
    const [x, isLate] = [at(when, 0)[0], when > end / 2];
    line(pen, [at(when, 0), at(when, 1)], "#8c4a35", 1);
    text(
      pen,
      action,
      x + (isLate ? -0.3 : 0.3) * rem,
      bottom - 0.7 * rem,
      0.8 * rem,
      COLOURS.plus,
      isLate ? "right" : "left",
    );
  }
  write("score", curve.length ? percent(score) : "");
  write("twin-score", curve.length ? percent(twinScore) : "");
  if (!curve.length) return;
  line(
    pen,
    curve.map(([trials, share]) => at(trials, share)),
    COLOURS.amber,
    0.17 * rem,
  );
  disc(pen, ...at(trial, score), 0.26 * rem, COLOURS.amber);
  pen.setLineDash([0.2 * rem, 0.25 * rem]);
  line(
    pen,
    curve.map(([trials, , share]) => at(trials, share)),
    "#c9d1cc",
    0.1 * rem,
  );
  pen.setLineDash([]);
});

function axisEnd(trial) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(trial, 10)));
  return [2, 3, 4, 5, 6, 8, 10].map((n) => n * decade).find((end) => end >= trial);
}
