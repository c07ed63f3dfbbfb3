// The largest sites stacked over time. A moment or an interval lists what grew.
import { chosen, follow, navigate } from "./address.js";
import { bottomAxis, leftAxis, linearScale, roundStep } from "./chart.js";
import { fillInSteps, html, section, svg } from "./dom.js";
import { formatBytes, formatChange } from "./format.js";
import { legendKey } from "./heap.js";
import { rowLink, siteType } from "./row.js";

/** @import { Timeline } from "./data.js" */

const TIMELINE = { width: 720, height: 300, left: 62, right: 700, top: 10, bottom: 276 };
const STACKED_SITES = 7;

/** @param {number} seconds */
function formatSeconds(seconds) {
	const [amount, unit] = seconds && seconds < 1 ? [seconds * 1000, "ms"] : [seconds, "s"];
	return `${Number(amount.toPrecision(4))} ${unit}`;
}

/**
 * @param {Timeline} timeline
 * @param {number} from the same as `to` for a moment, which is compared with an empty heap
 * @param {number} to
 */
function growthList({ points, sites }, from, to) {
	const growth = (/** @type {(point: number) => number} */ bytes) =>
		bytes(to) - (from === to ? 0 : bytes(from));
	const all = growth((point) => points[point][1]);
	const changed = sites
		.map((site, index) => ({ site, index, bytes: growth((point) => site.bytes[point] ?? 0) }))
		.filter(({ bytes }) => bytes)
		.sort((a, b) => b.bytes - a.bytes);
	const rest = changed.reduce((left, { bytes }) => left - bytes, all);
	const list = html("ol", { class: "grew" });
	const more = fillInSteps(list, changed, STACKED_SITES, ({ site, index, bytes }) =>
		html(
			"li",
			{},
			legendKey(index < STACKED_SITES ? `series-${index}` : "other", ""),
			html("div", {}, rowLink("site", site.row, site.name), siteType(site.row)),
			html(
				"span",
				{ class: "number" },
				formatChange(bytes),
				site.keepsGrowing && html("small", { class: "muted second-line" }, "keeps growing"),
			),
		),
	);
	const start = from === to ? "the start" : formatSeconds(points[from][0]);
	return [
		html("h3", {}, `From ${start} to ${formatSeconds(points[to][0])}: ${formatChange(all)}`),
		list,
		more,
		html(
			"p",
			{ class: "muted" },
			!sites.length
				? "The capture does not split this timeline by site."
				: rest !== 0 && `Sites that are too small to follow: ${formatChange(rest)}.`,
		),
	];
}

/**
 * @param {Timeline} timeline
 * @param {number[]} stops the points whose sites are known
 */
function timelinePlot({ points, sites }, stops) {
	const { left, right, top, bottom } = TIMELINE;
	const duration = points[points.length - 1][0] || 0.001;
	const ceiling = Math.max(16, ...points.map((point) => Math.max(point[1], point[3]))) * 1.04;
	const x = linearScale(duration, roundStep(duration, 6), [left, right]);
	const y = linearScale(ceiling, roundStep(ceiling, 5), [bottom, top]);
	const xOf = (/** @type {number} */ point) => x.at(points[point][0]);
	/** @type {(along: number[], bytes: (point: number) => number) => string} */
	const line = (along, bytes) =>
		along.map((point) => `${xOf(point)},${y.at(bytes(point))}`).join("L");
	/** @type {typeof line} */
	const area = (along, bytes) => `M${xOf(along[0])},${bottom}L${line(along, bytes)}V${bottom}Z`;
	const every = [...points.keys()];
	const heap = area(every, (point) => points[point][1]);
	const layers = sites.slice(0, STACKED_SITES).map((site, index) => {
		const below = sites.slice(0, index + 1);
		const d = area(stops, (point) =>
			below.reduce((sum, { bytes }) => sum + (bytes[point] ?? 0), 0),
		);
		return svg("path", { class: `series-${index}`, d }, svg("title", {}, site.name));
	});
	const resident = every.filter((point) => points[point][3]);
	const parts = [
		leftAxis(x, y, formatBytes),
		bottomAxis(x, bottom, formatSeconds),
		svg("clipPath", { id: "whole-heap" }, svg("path", { d: heap })),
		svg("path", { class: "other", d: heap }),
		svg("g", { "clip-path": "url(#whole-heap)" }, ...layers.reverse()),
		resident.length > 1 &&
			svg("path", { class: "line", d: `M${line(resident, (point) => points[point][3])}` }),
	];
	return { xOf, parts };
}

/** @param {Timeline} timeline */
export function timelineSection(timeline) {
	const { width, height, top, bottom } = TIMELINE;
	const { process, points, sites, measured } = timeline;
	const stops = [...points.keys()].filter((point) => sites[0]?.bytes[point] !== null);
	const peak = stops.reduce((best, point) => (points[point][1] > points[best][1] ? point : best));
	const { xOf, parts } = timelinePlot(timeline, stops);
	const band = svg("rect", { class: "marker", y: top, height: bottom - top });
	const status = html("p", { class: "muted", role: "status" });
	const panel = html("aside");

	// Where the choice began, and where it ends.
	const ends = () => {
		const given = (chosen("time").match(/\d+/g) ?? []).map(Number).filter((p) => stops.includes(p));
		return [given[0] ?? peak, given.at(-1) ?? peak];
	};
	/** @type {(anchor: number, end: number, amend: boolean) => void} */
	const choose = (anchor, end, amend) =>
		navigate("timeline", { time: anchor === end ? end : `${anchor}-${end}` }, amend);
	follow(["time"], () => {
		const [from, to] = ends().sort((a, b) => a - b);
		const [seconds, footprint, requested, rss] = points[to];
		band.setAttribute("x", `${xOf(from)}`);
		band.setAttribute("width", `${Math.max(xOf(to) - xOf(from), 0.5)}`);
		status.textContent =
			`${to === peak ? "Highest, at" : "At"} ${formatSeconds(seconds)}: ${formatBytes(footprint)}, ` +
			`of which ${measured ? "" : "about "}${formatBytes(footprint - requested)} not requested` +
			(rss ? `; RSS ${formatBytes(rss)}` : "");
		panel.replaceChildren(...growthList(timeline, from, to));
	});

	const nearest = (/** @type {PointerEvent} */ event) => {
		const bounds = chart.getBoundingClientRect();
		const pixel = ((event.clientX - bounds.left) * width) / bounds.width;
		const distance = (/** @type {number} */ point) => Math.abs(xOf(point) - pixel);
		return stops.reduce((best, point) => (distance(point) < distance(best) ? point : best));
	};
	const keydown = (/** @type {KeyboardEvent} */ event) => {
		const [anchor, end] = ends();
		const at = stops.indexOf(end);
		const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: stops.length - 1 }[
			event.key
		];
		if (next === undefined || event.altKey) return;
		event.preventDefault();
		const point = stops[next] ?? end;
		choose(event.shiftKey ? anchor : point, point, chosen("time") !== "");
	};
	/** @type {SVGElement} */
	const chart = svg(
		"svg",
		{
			viewBox: `0 0 ${width} ${height}`,
			tabindex: 0,
			role: "img",
			"aria-label": "Sites over time",
			keydown,
			pointerdown: (event) => choose(nearest(event), nearest(event), false),
			pointermove: (event) => event.buttons === 1 && choose(ends()[0], nearest(event), true),
		},
		...parts,
		band,
	);
	const legend = html(
		"p",
		{ class: "legend" },
		legendKey("other", "The rest of the heap"),
		points.filter((point) => point[3]).length > 1 && legendKey("line", "RSS"),
	);
	return section(
		"timeline",
		"Over time",
		`The whole heap of ${process} as measured, whatever the view or allocator model. ` +
			"RSS is polled, less an estimate of the profiler's own, so it may differ from the overview's. " +
			"Click a moment or drag over an interval, or use the arrows and Shift.",
		html("div", { class: "chart-and-list" }, html("div", {}, chart, legend, status), panel),
	);
}
