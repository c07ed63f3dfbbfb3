// Requests against size classes. The gap between the stairs and the diagonal is rounding.
import { bottomAxis, leftAxis, linearScale, logScale, roundStep } from "./chart.js";
import { report } from "./data.js";
import { choices, html, section, svg } from "./dom.js";
import { formatBytes, formatCount, plural } from "./format.js";
import { revealSite } from "./tables.js";

/** @import { Scale } from "./chart.js" */
/** @import { SizeClass, Staircase } from "./data.js" */

const STAIRS = { width: 720, height: 398, left: 62, right: 700, top: 22, bottom: 250 };
const SLACK_BARS = { top: 304, bottom: 374 };
const LIMITS = [128, 512, 2048, 8192, Infinity];
// A class just past a round limit, such as the 136 bytes of glibc, still belongs to the range.
const OVERHANG = 1.07;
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
	const sites = sizeClass.sites.map(([row, blocks, slack]) => {
		const [name] = report.tables[0].rows[row].cells;
		return html(
			"li",
			{},
			html("button", { class: "link", title: name, click: () => revealSite(row) }, name),
			html("small", { class: "muted" }, `${formatBytes(slack)} in ${plural(blocks, "block")}`),
		);
	});
	const folded = sizeClass.foldedSites;
	return [
		html("h3", {}, describeClass(sizeClass)),
		html("ol", {}, ...sites),
		html("p", { class: "muted" }, folded > 0 && `${plural(folded, "smaller site")} folded.`),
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
	let chosen = 0;
	const choose = (/** @type {number} */ index) => {
		if (!classes[index]) return;
		columns[chosen].classList.remove("chosen");
		columns[(chosen = index)].classList.add("chosen");
		panel.replaceChildren(...classSites(classes[index]));
	};
	const keydown = (/** @type {KeyboardEvent} */ event) =>
		choose(chosen + Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft"));
	panel.replaceChildren(html("p", { class: "muted" }, "No block is this small."));
	choose(
		Math.max(
			0,
			classes.findIndex((sizeClass) => sizeClass.slack === mostSlack),
		),
	);

	return svg(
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
	const shown = { staircase: 0, limit: firstLimit(staircases[0]) };
	const plot = html("div");
	const panel = html("aside", { "aria-live": "polite" });
	const draw = (/** @type {Partial<typeof shown>} */ change) => {
		Object.assign(shown, change);
		const staircase = staircases[shown.staircase];
		const folded = staircase.foldedClasses;
		plot.replaceChildren(
			staircaseChart(staircase, LIMITS[shown.limit], panel),
			html(
				"p",
				{ class: "muted" },
				folded > 0 && `The ${plural(folded, "class")} with least rounding are folded.`,
			),
		);
	};
	draw({});
	const ranges = LIMITS.map((limit) => (limit === Infinity ? "All" : `to ${formatCount(limit)} B`));
	return section(
		"sizes",
		"Size classes",
		"A dot is a requested size, by number of blocks. The further left on its step, the more it " +
			"wastes. Choose a class to see its sites.",
		html(
			"div",
			{ class: "controls" },
			choices(
				"Classes",
				staircases.map(({ title }) => title),
				(staircase) => draw({ staircase }),
			),
			choices("Range", ranges, (limit) => draw({ limit }), shown.limit),
		),
		html("div", { class: "staircase" }, plot, panel),
	);
}
