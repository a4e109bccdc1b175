// The legend of the faults that the machine has. Each cabinet marks its own parts.

import { $, count, make } from "./dom.js";
import { watch } from "./link.js";

const legend = ({ motor, wiper }) => ({
  dead_cells: ["cross", "dead cell"],
  stuck_s_relays: ["cross", "stuck S relay"],
  pulled_cords: ["cut", "pulled cord"],
  pulled_units: ["cross", "pulled or stuck-open unit"],
  closed_units: ["cross lit", "stuck-closed unit"],
  jammed_motors: ["cross", `jammed ${motor}`],
  open_wipers: ["bar", `open ${wiper}`],
});
let shown;

watch(["frame"], ({ machine, frame: { faults } }) => {
  if (JSON.stringify(faults) === shown) return;
  shown = JSON.stringify(faults);
  const entries = Object.entries(faults).map(([fault, parts]) => {
    const [mark, name] = legend(machine.words)[fault];
    const text = `${count(parts)} ${name}${parts > 1 ? "s" : ""}`;
    return make("span", {}, make("i", { className: `fault ${mark}` }), text);
  });
  $("faults").replaceChildren(...entries);
});
