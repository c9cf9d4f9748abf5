// The data that an offline page holds.

import { byId } from "../dom.js";

export const data = JSON.parse(byId("content").textContent);
data.has = {
  times: Boolean(data.items?.time),
  agreement: data.items?.agreement.some((value) => value != null),
};
