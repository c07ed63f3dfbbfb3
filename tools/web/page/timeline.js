import { bottomAxis, leftAxis, linearScale, roundStep } from "./chart.js";
import { html, section, svg } from "./dom.js";
import { formatBytes } from "./format.js";
import { legendKey } from "./heap.js";

/** @import { Timeline } from "./data.js" */

const TIMELINE = { width: 560, height: 250, left: 62, right: 540, top: 10, bottom: 226 };

/** @param {number} seconds */
function formatSeconds(seconds) {
	const [amount, unit] = seconds && seconds < 1 ? [seconds * 1000, "ms"] : [seconds, "s"];
	return `${Number(amount.toPrecision(4))} ${unit}`;
}

/** @param {Timeline["points"]} points */
function timelineChart(points) {
	const { width, height, left, right, top, bottom } = TIMELINE;
	const duration = points[points.length - 1][0] || 0.001;
	const peak = points.reduce(
		(best, point, index) => (point[1] > points[best][1] ? index : best),
		0,
	);
	const ceiling = Math.max(points[peak][1], ...points.map((point) => point[3]), 16) * 1.04;
	const x = linearScale(duration, roundStep(duration, 6), [left, right]);
	const y = linearScale(ceiling, roundStep(ceiling, 5), [bottom, top]);
	/** @param {(point: number[]) => number} bytes each value holds until the next */
	const steps = (bytes) =>
		`M${x.at(points[0][0])},${bottom}` +
		points.map((point) => `H${x.at(point[0])}V${y.at(bytes(point))}`).join("") +
		`H${right}`;
	const resident = points
		.filter(([, , , rss]) => rss)
		.map(([seconds, , , rss], index) => `${index ? "L" : "M"}${x.at(seconds)},${y.at(rss)}`)
		.join("");

	const marker = svg("line", { class: "marker", y1: top, y2: bottom });
	const status = html("p", { class: "status", role: "status" });
	let cursor = peak;
	const point = (/** @type {number} */ index) => {
		cursor = Math.max(0, Math.min(points.length - 1, index));
		const [seconds, footprint, requested, rss] = points[cursor];
		marker.setAttribute("transform", `translate(${x.at(seconds)})`);
		status.textContent =
			`${cursor === peak ? "Highest, at" : "At"} ${formatSeconds(seconds)}: ` +
			`${formatBytes(footprint)}, of which ${formatBytes(footprint - requested)} not requested` +
			(rss ? `; RSS ${formatBytes(rss)}` : "");
	};
	const mousemove = (/** @type {MouseEvent} */ event) => {
		const bounds = chart.getBoundingClientRect();
		const pixel = ((event.clientX - bounds.left) * width) / bounds.width;
		point(points.findLastIndex(([seconds]) => x.at(seconds) <= pixel));
	};
	const keydown = (/** @type {KeyboardEvent} */ event) =>
		point(cursor + Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft"));
	const chart = svg(
		"svg",
		{
			viewBox: `0 0 ${width} ${height}`,
			tabindex: 0,
			role: "img",
			"aria-label": "Heap over time",
			mousemove,
			keydown,
			mouseleave: () => point(peak),
		},
		leftAxis(x, y, formatBytes),
		bottomAxis(x, bottom, formatSeconds),
		svg("path", { class: "rounding", d: `${steps(([, footprint]) => footprint)}V${bottom}` }),
		svg("path", { class: "data", d: `${steps(([, , requested]) => requested)}V${bottom}` }),
		svg("path", { class: "line", d: resident }),
		marker,
	);
	point(peak);
	return [chart, status];
}

/** @param {Timeline} timeline */
export function timelineSection({ process, points, measured }) {
	return section(
		"timeline",
		"Over time",
		`The whole heap of ${process}, as measured.` +
			(measured ? "" : " Its split into requested bytes and the rest is an estimate."),
		...timelineChart(points),
		html(
			"p",
			{ class: "legend" },
			legendKey("data", "Requested"),
			legendKey("rounding", "Rounding and headers"),
			points.filter(([, , , rss]) => rss).length > 1 && legendKey("line", "RSS"),
		),
	);
}
