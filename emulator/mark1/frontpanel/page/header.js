// The top of the page: which scenario is on the panel, new labels, and saving.

import { $, make, write } from "./dom.js";
import { notify, send, state, watch } from "./link.js";

watch(["machine"], ({ machine }) => {
  const options = machine.scenarios.map((name) => make("option", { value: name }, name));
  if (!machine.scenarios.includes(machine.name))
    options.push(make("option", { disabled: true }, machine.name));
  $("scenario").replaceChildren(...options);
  $("scenario").value = machine.name;
  write("description", machine.description);
  write("build", `Model ${machine.model}, seed ${machine.seed}`);
  $("description").title = machine.description;
});

watch(["frame"], ({ frame }) => $("save").classList.toggle("unsaved", frame.isUnsaved));

$("scenario").onchange = () => {
  send({ do: "load", scenario: $("scenario").value });
  // The menu shows what is on the panel, so it changes only if the scenario loads.
  $("scenario").value = state.machine.name;
  $("scenario").blur();
};

$("restart").onclick = () => send({ do: "restart" });

$("save").onclick = () => {
  notify("Saving…", false);
  send({ do: "save" });
};

$("relabel").onclick = () => $("labels-dialog").showModal();
$("labels-dialog").onsubmit = ({ submitter }) => {
  if (submitter.value === "start") send({ do: "labels", labels: $("labels").value.split(",") });
};
