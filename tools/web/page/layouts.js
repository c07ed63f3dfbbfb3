// Byte maps of types, as declared and in their best order.
import { copyButton } from "./controls.js";
import { fillInSteps, html, section } from "./dom.js";
import { formatCount, plural, withArrows } from "./format.js";
import { legendKey } from "./heap.js";

/** @import { ByteMap, Layout, Order, Span } from "./data.js" */

const LINE_BYTES = 16;
const LONGEST_SPAN_LINES = 2;
const MEMBER_HUES = [212, 165, 262, 190, 135, 235];
// Two lines of three figures. A type with advice fills a line.
const FIRST_FIGURES = 6;

/**
 * One box for each line that a span touches; the whole lines of a long one share a box.
 * @param {Span} span
 * @param {number | undefined} hue
 */
function spanBoxes(span, hue) {
	const boxes = [];
	const title = `${span.label}: ${plural(span.bytes, "byte")} at offset ${span.offset}${span.use ? `; ${span.use}` : ""}`;
	const end = span.offset + span.bytes;
	for (let offset = span.offset; offset < end;) {
		const column = offset % LINE_BYTES;
		const wholeLines = column ? 0 : Math.floor((end - offset) / LINE_BYTES);
		const width = Math.min(end - offset, LINE_BYTES - column);
		const elided = wholeLines > LONGEST_SPAN_LINES;
		const bytes = elided ? wholeLines * LINE_BYTES : width;
		if (column === 0) boxes.push(html("span", { class: "offset" }, `${offset}`));
		const style = `grid-column:span ${width};--hue:${hue ?? 0}`;
		const label = span.kind === "padding" ? `${bytes}` : span.label;
		boxes.push(
			html(
				"span",
				{ class: span.kind, style, title },
				elided ? `${span.label} … ${plural(bytes, "byte")}` : label,
			),
		);
		offset += bytes;
	}
	return boxes;
}

/**
 * @param {string} title
 * @param {ByteMap} map
 * @param {Map<string, number>} hues by member, so that one keeps its colour when it moves
 */
function byteMap(title, map, hues) {
	const padding = map.padding === null ? "" : `, ${formatCount(map.padding)} of padding`;
	const sizes = ` ${plural(map.size, "byte")}${padding}`;
	return html(
		"figure",
		{},
		html("figcaption", {}, html("b", {}, title), html("span", { class: "muted" }, sizes)),
		html(
			"div",
			{ class: "bytes-map" },
			...map.spans.flatMap((span) => spanBoxes(span, hues.get(span.label))),
		),
	);
}

/** @param {Order} order */
function orderFigure(order) {
	const members = order.members.map((member) =>
		html(
			"li",
			{},
			html("code", {}, member.name),
			member.moved && html("b", {}, " move here"),
			member.place && html("span", { class: "muted" }, ` now at ${member.place}`),
		),
	);
	return html(
		"figure",
		{},
		html(
			"figcaption",
			{},
			html("b", {}, "New order"),
			html("span", { class: "muted" }, ` in ${order.type}`),
		),
		html("ol", {}, ...members),
		order.folded > 0 &&
			html("p", { class: "muted" }, `${plural(order.folded, "more member")}: see heapslack show.`),
		copyButton("Copy order", () => order.members.map(({ name }) => name).join("\n")),
		order.command && html("pre", { tabindex: 0 }, order.command),
		order.command && copyButton("Copy command", () => order.command ?? ""),
		html("p", { class: "muted" }, order.caution),
	);
}

/** @param {Layout} layout */
export function layoutMaps(layout) {
	const members = layout.before.spans.filter((span) => span.kind !== "padding");
	const uses = new Set(members.flatMap(({ use }) => (use ? [use] : [])));
	const hues = new Map(members.map((span, i) => [span.label, MEMBER_HUES[i % MEMBER_HUES.length]]));
	return html(
		"div",
		{ class: "maps" },
		byteMap(layout.before.padding === null ? "By offset" : "As declared", layout.before, hues),
		uses.size > 0 &&
			html(
				"figure",
				{ class: layout.after ? undefined : "uses" },
				html("figcaption", {}, html("b", {}, "Use of the members in this run")),
				html(
					"ul",
					{ class: "findings" },
					...[...uses].map((use) => html("li", {}, withArrows(use))),
				),
			),
		layout.after && byteMap("Reordered", layout.after, hues),
		...layout.orders.map(orderFigure),
	);
}

/** @param {Layout} layout */
function isWide(layout) {
	return layout.after !== null || layout.before.spans.some(({ use }) => use);
}

/** @param {Layout} layout */
function layoutCard(layout) {
	return html(
		"article",
		{ class: isWide(layout) ? "wide" : undefined },
		html(
			"h3",
			{},
			html("code", {}, layout.name),
			html("span", { class: "muted" }, ` ${plural(layout.blocks, "block")}  ${layout.place}`),
		),
		layout.advice && html("p", {}, withArrows(layout.advice)),
		layoutMaps(layout),
	);
}

/**
 * @param {Layout[]} layouts
 * @param {number} folded
 */
export function layoutSection(layouts, folded = 0) {
	if (!layouts.length) {
		return section(
			"layouts",
			"Layouts",
			"No block has a known struct or class. Padding needs -g for the code that allocates, which may be a library.",
		);
	}
	const list = html("div", { class: "layouts" });
	let first = 0;
	for (let figures = 0; figures < FIRST_FIGURES; first++)
		figures += layouts[first] && isWide(layouts[first]) ? 3 : 1;
	return section(
		"layouts",
		"Layouts",
		"Each line is 16 bytes.",
		html(
			"p",
			{ class: "legend" },
			legendKey("member", "Member"),
			legendKey("padding", "Padding"),
			legendKey("idle", "Bytes that few instances or none needed in this run"),
		),
		list,
		fillInSteps(list, layouts, first, layoutCard),
		folded > 0 &&
			html(
				"p",
				{ class: "muted" },
				`Not drawn: ${plural(folded, "type")} with less to save. heapslack show draws any type.`,
			),
	);
}
