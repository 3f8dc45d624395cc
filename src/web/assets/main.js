// Puts the page together.

import { el } from "./dom.js";
import { startTabs } from "./tabs.js";

startTabs([{ id: "explore", title: "Explore", content: el("div", { class: "panel" }) }], {});
