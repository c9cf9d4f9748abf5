// The app's overview of the model: all topics, with a few examples of each.

import { byId, h } from "../dom.js";
import { get } from "./api.js";
import { waitForModel } from "./progress.js";

export let data;

export async function loadOverview() {
  const overview = await get("overview");
  data = { ...overview, pictures: { files: Number(overview.has.pictures), missing: 0 } };
}

await waitForModel();
await loadOverview().catch((error) => {
  byId("view").replaceChildren(h("p.notice", { role: "alert" }, error.message));
  throw error;
});
