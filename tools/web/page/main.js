import { adviceSection } from "./advice.js";
import { report } from "./data.js";
import { html } from "./dom.js";
import { flameSection } from "./flame.js";
import { withArrows } from "./format.js";
import { allocatorSection, heapComparison, heapSplit } from "./heap.js";
import { layoutSection } from "./layouts.js";
import { staircaseSection } from "./staircase.js";
import { tableSection } from "./tables.js";
import { timelineSection } from "./timeline.js";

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
		html("p", { class: "muted command", title: report.command }, html("code", {}, report.command)),
		...report.warnings.map((warning) => html("p", { class: "warning", role: "note" }, warning)),
		html("dl", { class: "tiles" }, ...tiles),
		report.heap && heapSplit(report.heap),
		report.compared && heapComparison(report.compared),
	);
}

function switchTheme() {
	const { style } = document.documentElement;
	const dark = style.colorScheme
		? style.colorScheme === "dark"
		: matchMedia("(prefers-color-scheme: dark)").matches;
	style.colorScheme = dark ? "light" : "dark";
}

/** @param {HTMLElement[]} sections */
function navigation(sections) {
	return html(
		"nav",
		{},
		html("b", {}, "heapslack"),
		...sections.map((part) => html("a", { href: `#${part.id}` }, part.getAttribute("aria-label"))),
		html("button", { id: "theme", click: switchTheme }, "Light / dark"),
	);
}

const pageSections = [
	overview(),
	report.advice && adviceSection(report.advice),
	report.layouts && layoutSection(report.layouts, report.foldedLayouts),
	tableSection(),
	report.flame && flameSection(report.flame),
	report.staircases && staircaseSection(report.staircases),
	report.allocators && allocatorSection(report.allocators),
	report.timeline && timelineSection(report.timeline),
].filter((part) => part !== undefined);

document.title = `${report.program} · heapslack`;
document.body.append(
	navigation(pageSections),
	html("main", {}, ...pageSections),
	html("footer", { class: "muted" }, ...report.notes.map((note) => html("p", {}, note))),
);
