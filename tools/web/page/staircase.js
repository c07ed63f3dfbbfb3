// Requests against size classes. The gap between the stairs and the diagonal is rounding.
import { chosen, follow, navigate } from "./address.js";
import { bottomAxis, leftAxis, linearScale, logScale, roundStep } from "./chart.js";
import { choices } from "./controls.js";
import { report } from "./data.js";
import { fillInSteps, html, section, svg } from "./dom.js";
import { formatBytes, formatCount, plural } from "./format.js";
import { rowLink, siteType } from "./row.js";

/** @import { Scale } from "./chart.js" */
/** @import { SizeClass, Staircase } from "./data.js" */

const STAIRS = { width: 720, height: 398, left: 62, right: 700, top: 22, bottom: 250 };
const SLACK_BARS = { top: 304, bottom: 374 };
const LIMITS = [128, 512, 2048, 8192, Infinity];
// A class just past a round limit, such as the 136 bytes of glibc, still belongs to the range.
const OVERHANG = 1.07;
const FIRST_SITES = 7;
const LARGEST_DOT_PIXELS = 11;

/** @param {number} bytes */
function formatSize(bytes) {
	if (bytes >= 2 ** 20) return `${bytes / 2 ** 20} MiB`;
	return bytes >= 2 ** 14 ? `${bytes / 2 ** 10} KiB` : `${bytes}`;
}

/** @param {SizeClass} sizeClass */
function describeClass({ size, blocks, slack }) {
	return (
		`${formatCount(size)}-byte class: ${plural(blocks, "block")}, ` +
		`${formatBytes(slack)} of rounding`
	);
}

/** @param {SizeClass} sizeClass */
function classSites(sizeClass) {
	const list = html("ol");
	const more = fillInSteps(list, sizeClass.sites, FIRST_SITES, ([row, name, blocks, slack]) =>
		html(
			"li",
			{},
			rowLink("site", row, report.texts[name]),
			siteType(row),
			html(
				"small",
				{ class: "muted" },
				`${plural(blocks, "block")}, ${formatBytes(slack)} of rounding`,
			),
		),
	);
	const folded = sizeClass.foldedSites;
	return [
		html("h3", {}, describeClass(sizeClass)),
		list,
		more,
		html(
			"p",
			{ class: "muted" },
			folded > 0 &&
				`Not in this page: ${plural(folded, "site")} with no more blocks than the last.`,
		),
	];
}

/**
 * @param {number[]} steps
 * @param {Scale} x
 * @param {Scale} y
 */
function stairs(steps, x, y) {
	const edges = [0, ...steps];
	const treads = steps.map(
		(size, i) => `M${x.at(edges[i])},${y.at(edges[i])}V${y.at(size)}H${x.at(size)}`,
	);
	return svg("path", { class: "stairs", d: treads.join("") });
}

/**
 * @param {Staircase} staircase
 * @param {number} limit
 * @param {HTMLElement} panel for the chosen class's sites
 */
function staircaseChart(staircase, limit, panel) {
	const { width, height, left, right, top, bottom } = STAIRS;
	const classes = staircase.classes
		.filter((sizeClass) => sizeClass.size <= limit * OVERHANG)
		.sort((a, b) => a.size - b.size);
	const steps = staircase.steps.filter((size) => size <= limit * OVERHANG);
	const largest = Math.max(16, ...steps, ...classes.map((sizeClass) => sizeClass.size));
	const scale = (/** @type {[number, number]} */ pixels) =>
		limit === Infinity
			? logScale(largest, pixels)
			: linearScale(Math.max(limit, largest), limit / 8, pixels);
	const x = scale([left, right]);
	const y = scale([bottom, top]);
	const mostSlack = Math.max(2, ...classes.map((sizeClass) => sizeClass.slack));
	const mostBlocks = Math.max(...classes.flatMap(({ requests }) => requests.map(([, n]) => n)));
	const slackY = linearScale(mostSlack, roundStep(mostSlack, 3), [
		SLACK_BARS.bottom,
		SLACK_BARS.top,
	]);

	const columns = classes.map((sizeClass) => {
		const from = staircase.steps.findLast((size) => size < sizeClass.size) ?? 0;
		const onStairs = sizeClass.size <= (staircase.steps.at(-1) ?? 0);
		const span = Math.max(4, onStairs ? x.at(sizeClass.size) - x.at(from) - 1 : 0);
		const band = { x: x.at(sizeClass.size) - span, width: span };
		const barTop = slackY.at(sizeClass.slack);
		return svg(
			"g",
			{ class: "size-class", click: () => choose(classes.indexOf(sizeClass)) },
			svg("title", {}, describeClass(sizeClass)),
			svg("rect", { class: "band", ...band, y: top, height: SLACK_BARS.bottom - top }),
			svg("rect", { class: "rounding", ...band, y: barTop, height: SLACK_BARS.bottom - barTop }),
			...sizeClass.requests.map(([size, blocks]) =>
				svg("circle", {
					cx: x.at(size),
					cy: y.at(sizeClass.size),
					r: 1.5 + LARGEST_DOT_PIXELS * Math.sqrt(blocks / mostBlocks),
				}),
			),
		);
	});
	const current = () => {
		const index = classes.findIndex(({ size }) => `${size}` === chosen("class"));
		return index < 0
			? Math.max(
					0,
					classes.findIndex(({ slack }) => slack === mostSlack),
				)
			: index;
	};
	const choose = (/** @type {number} */ index, amend = false) =>
		classes[index] && navigate("sizes", { class: classes[index].size }, amend);
	const keydown = (/** @type {KeyboardEvent} */ event) => {
		const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
		if (step && !event.altKey) choose(current() + step, chosen("class") !== "");
	};
	const showChoice = () => {
		const index = current();
		columns.forEach((column, other) => column.classList.toggle("chosen", other === index));
		const none = html("p", { class: "muted" }, "No block is this small.");
		panel.replaceChildren(...(classes.length ? classSites(classes[index]) : [none]));
	};

	const chart = svg(
		"svg",
		{
			viewBox: `0 0 ${width} ${height}`,
			tabindex: 0,
			role: "img",
			keydown,
			"aria-label": "Requests against size classes; the arrows choose a class",
		},
		leftAxis(x, y, formatSize),
		leftAxis(x, slackY, formatBytes),
		bottomAxis(x, bottom, formatSize),
		bottomAxis(x, SLACK_BARS.bottom, formatSize),
		svg("text", { x: left, y: top - 10 }, "Bytes given, against bytes asked"),
		svg("text", { x: left, y: SLACK_BARS.top - 8 }, "Rounding in each class"),
		stairs(steps, x, y),
		...columns,
	);
	return { chart, showChoice };
}

/**
 * The narrowest range that shows most of the rounding. Larger classes are too far apart for stairs.
 * @param {Staircase} staircase
 */
function firstLimit({ classes, steps }) {
	const slackBelow = (/** @type {number} */ limit) =>
		classes.reduce((sum, { size, slack }) => sum + (size <= limit * OVERHANG ? slack : 0), 0);
	const onStairs = slackBelow(steps.at(-1) ?? Infinity);
	return LIMITS.findIndex((limit) => slackBelow(limit) >= 0.7 * onStairs);
}

/** @param {Staircase[]} staircases */
export function staircaseSection(staircases) {
	const rules = choices(
		"sizes",
		"classes",
		"Classes",
		staircases.map(({ title }, index) => ({ name: index ? "16" : "own", title })),
	);
	const ranges = choices(
		"sizes",
		"range",
		"Range",
		LIMITS.map((limit) =>
			limit === Infinity
				? { name: "all", title: "All" }
				: { name: `${limit}`, title: `to ${formatCount(limit)} B` },
		),
		firstLimit(staircases[0]),
	);
	const plot = html("div");
	const panel = html("aside", { "aria-live": "polite" });
	/** @type {ReturnType<typeof staircaseChart>} */
	let drawn;
	follow(["classes", "range"], () => {
		const staircase = staircases[rules.index()];
		const folded = staircase.foldedClasses;
		drawn = staircaseChart(staircase, LIMITS[ranges.index()], panel);
		const note = folded > 0 && `Not drawn: the ${plural(folded, "class")} with the fewest bytes.`;
		plot.replaceChildren(drawn.chart, html("p", { class: "muted" }, note));
	});
	follow(["classes", "range", "class"], () => drawn.showChoice());
	return section(
		"sizes",
		"Size classes",
		"A dot is a requested size, by number of blocks. The further left on its step, the more it " +
			"wastes. Choose a class to see its sites.",
		html("div", { class: "controls" }, rules.view, ranges.view),
		html("div", { class: "chart-and-list" }, plot, panel),
	);
}
