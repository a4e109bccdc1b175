// The chosen R-unit's weights, summed back along the cords onto the retina.

import { Board } from "./board.js";
import { $, signedBytes } from "./dom.js";
import { watch } from "./link.js";
import { slab, weightColour } from "./paint.js";

const SHADES = 32;

const map = new Board($("weights"), (pen, width, height, look) =>
  slab(pen, 0, 0, width, height, 0, weightColour("#141918", look / SHADES - 1)),
);

watch(["machine", "size"], ({ machine }) => map.layOut(machine.rows, machine.columns));

watch(["machine", "size", "frame"], ({ frame }) =>
  map.draw(
    Array.from(signedBytes(frame.weights), (weight) => Math.round(SHADES * (1 + weight / 127))),
  ),
);
