// Puts the page together.

import { el, fill, part } from "./dom.js";
import { editTab } from "./edit.js";
import { exploreTab } from "./explore.js";
import { showHelp } from "./help.js";
import { picker } from "./picker.js";
import { Shelf } from "./shelf.js";
import { Study } from "./study.js";
import { startTabs } from "./tabs.js";

const shelf = new Shelf();
const study = new Study(shelf);
const explore = exploreTab(shelf, study);

fill(part("#tools"), picker(shelf), el("button", { onclick: showHelp }, "Help"));
startTabs([explore, editTab(shelf, study, explore.explain)], { "?": showHelp });
shelf.load();
