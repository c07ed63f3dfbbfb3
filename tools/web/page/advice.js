import { report } from "./data.js";
import { fillInSteps, html, section } from "./dom.js";
import { formatBytes, plural, withArrows } from "./format.js";
import { findingList, rowLink, rowsByKey } from "./row.js";

/** @import { Advice } from "./data.js" */

const FIRST_ADVICE = 5;
const CAPTIONS = { certain: "saves", observed: "saves", at_most: "saves at most" };
const CERTAINTIES = { certain: "certain", observed: "on this run's data", at_most: "upper bound" };

/**
 * @param {Advice} advice
 * @param {number} largestSaving
 */
function adviceItem(advice, largestSaving) {
	const width = (100 * advice.saving) / (largestSaving || 1);
	const caption = advice.saving ? CAPTIONS[advice.certainty] : "saves here";
	const row = rowsByKey.get(`site.${advice.row}`);
	if (!row) return html("li");
	const findings = (row.findings?.length ?? 0) > 1 && findingList(row);
	return html(
		"li",
		{ class: advice.certainty === "at_most" ? "bound" : undefined },
		html(
			"div",
			{ class: "saving" },
			html("small", { class: "muted" }, caption),
			html("b", { class: advice.saving ? "better" : "muted" }, formatBytes(advice.saving)),
			html("div", { class: "meter" }, html("span", { style: `width:${width}%` })),
		),
		html(
			"div",
			{},
			html("p", { class: "change" }, withArrows(row.advice)),
			html("small", { class: `certainty ${advice.certainty}` }, CERTAINTIES[advice.certainty]),
			html("small", { class: "muted" }, " ", advice.explanation),
			findings && html("details", {}, html("summary", {}, "Each finding, priced alone"), findings),
		),
		html(
			"div",
			{},
			rowLink("site", advice.row, row.cells[0]),
			html(
				"p",
				{ class: "muted subject" },
				html("span", {}, plural(advice.blocks, "block")),
				advice.type && html("code", { class: "chip", title: advice.type }, advice.type),
			),
		),
	);
}

/** @param {Advice[]} ranked */
export function adviceSection(ranked) {
	const list = html("ol", { class: "advice" });
	const more = fillInSteps(list, ranked, FIRST_ADVICE, (advice) =>
		adviceItem(advice, ranked[0].saving),
	);
	return section(
		"advice",
		"What to change",
		ranked.length
			? "Ranked by the fall in footprint, after the allocator has rounded again."
			: "No change that would save much is known.",
		...report.findings.map((text) => html("p", {}, `For the whole process: ${withArrows(text)}`)),
		list,
		more,
	);
}
