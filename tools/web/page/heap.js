// Heaps as bars, split into what the program uses and what it only pays for.
import { html, section } from "./dom.js";
import { formatBytes, formatShare } from "./format.js";

/** @import { Heap, Part } from "./data.js" */

const PARTS = {
	data: { title: "Data", help: "what the program stores" },
	padding: { title: "Padding", help: "holes inside known types" },
	rounding: { title: "Rounding", help: "slack, up to the allocator's size class" },
	headers: { title: "Headers", help: "of the allocator and runtime" },
};

/** @param {Part} part */
function describePart(part) {
	return `${PARTS[part.kind].title} ${formatBytes(part.bytes)}`;
}

/**
 * @param {Heap} heap
 * @param {number} fullWidthBytes
 */
function heapBar(heap, fullWidthBytes) {
	const parts = heap.parts.filter((part) => part.bytes > 0);
	const attributes = {
		class: "bar",
		role: "img",
		"aria-label": parts.map(describePart).join(", "),
		style: `width:${(100 * heap.footprint) / (fullWidthBytes || 1)}%`,
	};
	return html(
		"div",
		attributes,
		...parts.map((part) =>
			html("span", { class: part.kind, style: `flex:${part.bytes}`, title: describePart(part) }),
		),
	);
}

/**
 * @param {string} kind
 * @param {string} title
 */
export function legendKey(kind, title) {
	return html("span", { class: "key" }, html("i", { class: kind }), title);
}

/** @param {Heap} heap */
export function heapSplit(heap) {
	const known = (/** @type {Part} */ part) => heap.typed || part.kind !== "padding";
	const keys = heap.parts.map((part) =>
		html(
			"div",
			{},
			legendKey(part.kind, PARTS[part.kind].title),
			html("b", {}, known(part) ? formatBytes(part.bytes) : "unknown"),
			html("span", { class: "muted" }, known(part) && formatShare(part.bytes, heap.footprint)),
			html("small", { class: "muted" }, PARTS[part.kind].help),
		),
	);
	return html(
		"div",
		{ class: "split" },
		heapBar(heap, heap.footprint),
		html("div", { class: "parts" }, ...keys),
	);
}

/**
 * Bars on one scale, each against the current heap.
 * @param {Heap[]} heaps
 */
export function heapComparison(heaps) {
	const largest = Math.max(...heaps.map((heap) => heap.footprint));
	const current = (heaps.find((heap) => heap.current) ?? heaps[0]).footprint;
	const rows = heaps.map((heap) => {
		const change = heap.footprint - current;
		const share = `${change > 0 ? "+" : "−"}${formatShare(Math.abs(change), current)}`;
		return html(
			"li",
			{ class: heap.current ? "current" : undefined, title: heap.note },
			html("span", {}, heap.title),
			html("div", {}, heapBar(heap, largest)),
			html("span", { class: "number" }, formatBytes(heap.footprint)),
			html(
				"span",
				{ class: `number ${change > 0 ? "worse" : "better"}` },
				Math.abs(change) * 2000 > current && share,
			),
		);
	});
	const keys = Object.entries(PARTS).map(([kind, part]) => legendKey(kind, part.title));
	return html(
		"div",
		{},
		html("ul", { class: "heaps" }, ...rows),
		html("p", { class: "legend" }, ...keys),
	);
}

/** @param {Heap[]} heaps */
export function allocatorSection(heaps) {
	return section(
		"allocators",
		"Allocators",
		"The same blocks under each allocator's size rules. Modelled: caches and free memory are left out, and Apple's own classes have other layouts.",
		heapComparison(heaps),
	);
}
