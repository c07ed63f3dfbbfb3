// Heaps as bars, split into what the program uses and what it only pays for.
import { html, section } from "./dom.js";
import { formatBytes, formatChange, formatCount, formatShare } from "./format.js";

/** @import { Heap, Part } from "./data.js" */

/**
 * Both kinds of header share a colour, which the name's last word selects.
 * @param {Part} part
 */
function partClass(part) {
	return part.name.replace(/.* /, "");
}

/** @param {Part} part */
function partTitle(part) {
	return part.name[0].toUpperCase() + part.name.slice(1);
}

/** @param {Part} part */
function describePart(part) {
	return `${partTitle(part)} ${formatBytes(part.bytes)}`;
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
			html("span", {
				class: partClass(part),
				style: `flex:${part.bytes}`,
				title: describePart(part),
			}),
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

/**
 * @param {Heap} heap
 * @param {number} slightShare parts below it are listed in one line
 */
export function heapSplit(heap, slightShare = 0) {
	const isSlight = (/** @type {Part} */ part) => part.bytes < slightShare * heap.footprint;
	const slight = heap.parts
		.filter(isSlight)
		.map((part) => `${part.name} ${formatBytes(part.bytes)}`);
	const keys = heap.parts
		.filter((part) => !isSlight(part))
		.map((part) =>
			html(
				"div",
				{},
				legendKey(partClass(part), partTitle(part)),
				html("b", {}, part.known ? formatBytes(part.bytes) : "unknown"),
				html("span", { class: "muted" }, part.known && formatShare(part.bytes, heap.footprint)),
				html("small", { class: "muted" }, part.meaning),
			),
		);
	return html(
		"div",
		{ class: "split" },
		html("h3", {}, `${heap.title}: ${formatBytes(heap.footprint)}`),
		heapBar(heap, heap.footprint),
		html(
			"div",
			{ class: "parts" },
			...keys,
			slight.length > 0 && html("small", { class: "muted" }, `Also ${slight.join(", ")}.`),
		),
	);
}

/**
 * Bars on one scale, each against the current heap.
 * @param {Heap[]} heaps
 */
export function heapComparison(heaps) {
	const largest = Math.max(...heaps.map((heap) => heap.footprint));
	const current = (heaps.find((heap) => heap.current) ?? heaps[0]).footprint;
	const distinct = (/** @type {(bytes: number) => unknown} */ form) =>
		new Set(heaps.map((heap) => form(heap.footprint))).size;
	const exact = distinct(formatBytes) < distinct(Number);
	const rows = heaps.map((heap) => {
		const change = heap.footprint - current;
		const share = `${change > 0 ? "+" : "-"}${formatShare(Math.abs(change), current)}`;
		return html(
			"li",
			{ class: heap.current ? "current" : undefined, title: heap.note },
			html("span", {}, heap.title),
			html("div", {}, heapBar(heap, largest)),
			html(
				"span",
				{ class: "number" },
				exact ? `${formatCount(heap.footprint)} B` : formatBytes(heap.footprint),
			),
			html(
				"span",
				{ class: `number ${change > 0 ? "worse" : "better"}` },
				change !== 0 && (Math.abs(change) * 2000 > current ? share : formatChange(change)),
			),
		);
	});
	const keys = heaps[0].parts.map((part) => legendKey(partClass(part), partTitle(part)));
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
		"The same blocks under each allocator's size rules, smallest first. Modelled: caches and free memory are left out, and Apple's own classes have other layouts.",
		heapComparison(heaps.toSorted((a, b) => a.footprint - b.footprint)),
	);
}
