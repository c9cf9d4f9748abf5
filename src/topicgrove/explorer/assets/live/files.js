// The steps that touch the owner's files. Each lists what it will do, and waits for a yes.

import { route, stored } from "../app.js";
import { count, h, number } from "../dom.js";
import { post } from "./api.js";
import { ask, guarded, toast } from "./dialogs.js";

/** Promises whether the step was taken. */
const takeStep = guarded(async (title, about, step) => {
  const plan = await post("files", step);
  const rows = plan.changes.map(([action, file, detail]) => h("li", { dir: "auto" },
    h("b", null, action), " ", file, detail && h("span.hint", null, detail)));
  const body = [
    h("p", null, plan.total ? about : "No file needs to change."),
    plan.warnings.map((text) => h("p.notice", null, text)),
    h("ul.plan", { tabindex: 0 }, rows,
      plan.total > rows.length && h("li", null, `and ${number(plan.total - rows.length)} more`)),
  ];
  if (!await ask(title, body, plan.total ? { yes: `Change ${count(plan.total, "file")}` } : {})) return false;
  await post("files", { ...step, digest: plan.digest });
  toast(`Done: ${count(plan.total, "file")}.`);
  return true;
});

/** A field that remembers its folder. */
function folderField(name, usual) {
  const input = h("input", {
    value: stored("localStorage", name) ?? usual,
    required: "",
    onchange: () => stored("localStorage", name, input.value),
  });
  return [h("label", null, "Folder", input), input];
}

const FORMS = {
  links: "Folders of links",
  copies: "Folders of copies",
  imagefolder: "A Hugging Face image folder",
  xmp: "Albums, as keywords in sidecars",
};

export async function exportItems(ids) {
  const [field, folder] = folderField("export", "~/topicgrove export");
  const form = h("select", { onchange: () => (field.hidden = form.value === "xmp") },
    Object.entries(FORMS).map(([value, name]) => h("option", { value }, name)));
  const title = `Export ${count(ids.length, "item")}`;
  if (await ask(title, [h("label", null, "As", form), field], { yes: "Show the changes" })) {
    takeStep(title, "This adds to any earlier export to the same place, and touches nothing else.",
      { step: "export", ids, form: form.value, folder: folder.value });
  }
}

/** `step` is "duplicates" to move them, or "restore" to bring them back. */
export async function moveDuplicates(step) {
  const [field, folder] = folderField("duplicates", "~/topicgrove duplicates");
  const title = step === "restore" ? "Bring duplicates back" : "Move the duplicates";
  const about = "The files move with their sidecars and RAW files. Nothing is deleted.";
  if (await ask(title, field, { yes: "Show the changes" })
    && await takeStep(title, about, { step, folder: folder.value })) {
    await guarded(post)("sync");
    route({ stays: true });
  }
}

export async function writeTags() {
  const about = "The tags go into sidecars, marked as added, and no photo changes. The command “annotate” can take them back.";
  if (await takeStep("Write the accepted tags", about, { step: "tags" })) route({ stays: true });
}
