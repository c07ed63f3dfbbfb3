import { followAddress } from "./address.js";
import { adviceSection } from "./advice.js";
import { copyButton, link, terminalText } from "./controls.js";
import { report } from "./data.js";
import { html } from "./dom.js";
import { flameSection } from "./flame.js";
import { withArrows } from "./format.js";
import { allocatorSection, heapComparison, heapSplit } from "./heap.js";
import { layoutSection } from "./layouts.js";
import { ownerSection } from "./owners.js";
import { staircaseSection } from "./staircase.js";
import { tableSection } from "./tables.js";
import { timelineSection } from "./timeline.js";

const SLIGHT_RSS_SHARE = 0.01;
const THEME_KEY = "heapslack-theme";

function overview() {
	const tiles = report.tiles.map((tile) =>
		html(
			"div",
			{},
			html("dt", { class: "muted" }, tile.title),
			html("dd", {}, html("b", {}, tile.value), html("small", { class: "muted" }, tile.note)),
		),
	);
	return html(
		"section",
		{ id: "overview", "aria-label": "Overview" },
		html("h1", {}, withArrows(report.headline)),
		report.command &&
			html(
				"div",
				{ class: "copyable" },
				html("code", { class: "muted command", title: report.command }, report.command),
				copyButton("Copy command", () => report.command),
			),
		...report.warnings.map((warning) => html("p", { class: "warning", role: "note" }, warning)),
		html("dl", { class: "tiles" }, ...tiles),
		...(report.accounts ?? []).map((account) => heapSplit(account, SLIGHT_RSS_SHARE)),
		report.heap && heapSplit(report.heap),
		report.compared && heapComparison(report.compared),
		report.printed && terminalText("As the terminal prints it", report.printed),
	);
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
	try {
		use(localStorage);
	} catch {
		// A sandboxed page has no storage, and follows the system's theme.
	}
}

function switchTheme() {
	const { style } = document.documentElement;
	const dark = style.colorScheme
		? style.colorScheme === "dark"
		: matchMedia("(prefers-color-scheme: dark)").matches;
	style.colorScheme = dark ? "light" : "dark";
	withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
}

/** @param {HTMLElement[]} sections */
function navigation(sections) {
	return html(
		"nav",
		{},
		html("b", {}, "heapslack"),
		...sections.map((part) => link(part.id, () => ({}), part.getAttribute("aria-label"))),
		html("button", { id: "theme", click: switchTheme }, "Light / dark"),
	);
}

const ownerTable = report.tables.find(({ name }) => name === "owner");
const pageSections = [
	overview(),
	report.advice && adviceSection(report.advice),
	report.layouts &&
		layoutSection(
			report.layouts.toSorted((a, b) => b.saving - a.saving),
			report.foldedLayouts,
		),
	tableSection(),
	report.compared ? undefined : ownerTable && ownerSection(ownerTable),
	report.timeline && timelineSection(report.timeline),
	report.flame && flameSection(report.flame),
	report.staircases && staircaseSection(report.staircases),
	report.allocators && allocatorSection(report.allocators),
].filter((part) => part !== undefined);

withStorage((storage) => {
	document.documentElement.style.colorScheme = storage.getItem(THEME_KEY) ?? "";
});
document.title = `${report.program} · heapslack`;
document.body.append(
	navigation(pageSections),
	html("main", {}, ...pageSections),
	html("footer", { class: "muted" }, report.credit),
);
(document.getElementById("advice") ?? pageSections[0]).append(
	...report.notes.map((note) => html("p", { class: "muted note" }, withArrows(note))),
);
followAddress();
