// What an opened row shows, and links to rows.
import { chosenList } from "./address.js";
import { copyButton, link, terminalText } from "./controls.js";
import { report } from "./data.js";
import { html } from "./dom.js";
import { formatBytes, plural, withArrows } from "./format.js";
import { layoutMaps } from "./layouts.js";
import { shortName, siteLabel, splitPlace } from "./names.js";

/** @import { Row, Stack, Table } from "./data.js" */

/** @type {Map<string, Row>} by their names in the address, such as "site.3" */
export const rowsByKey = new Map(
	report.tables.flatMap(({ name, rows }) => rows.map((row) => [`${name}.${row.number}`, row])),
);

/**
 * Plain text if the page lacks the row.
 * @param {string} by the table's name
 * @param {number} number
 * @param {string} label
 */
export function rowLink(by, number, label) {
	const key = `${by}.${number}`;
	if (!rowsByKey.has(key)) return html("code", {}, siteLabel(label));
	const open = () => [...chosenList("open").filter((other) => other !== key), key].join(",");
	const anchor = link("tables", () => ({ by, find: null, open: open() }), siteLabel(label));
	anchor.className = "link";
	return anchor;
}

/**
 * One line may make several types, which then have a row each.
 * @param {number} number in the table of sites
 */
export function siteType(number) {
	const column = report.tables[0].columns.findIndex(({ key }) => key === "type");
	const type = rowsByKey.get(`site.${number}`)?.cells[column];
	return type && html("small", { class: "muted second-line", title: type }, type);
}

/**
 * @param {Stack} stack
 * @param {number} index
 */
function stackDetails(stack, index) {
	const frames = stack.frames.map((frame) => report.texts[frame]);
	const callers = frames.map((frame) => shortName(splitPlace(frame)[0])).join(" ← ");
	return html(
		"details",
		{ class: "stack", open: index === 0 || undefined },
		html("summary", {}, html("b", {}, formatBytes(stack.footprint)), " ", callers),
		html("ol", {}, ...frames.map((frame) => html("li", {}, siteLabel(frame)))),
		copyButton("Copy stack", () => frames.join("\n")),
	);
}

/** @param {Row} row */
export function findingList(row) {
	const items = (row.findings ?? []).map((text) => html("li", {}, withArrows(text)));
	return items.length > 0 && html("ul", { class: "findings" }, ...items);
}

/**
 * @param {Table} table
 * @param {Row} row
 */
export function rowDetails(table, row) {
	const stacks = row.stacks ?? [];
	const layout = row.layout === undefined ? undefined : report.layouts?.[row.layout];
	const stackNote = stacks.length
		? `The heaviest ${stacks.length} of ${plural(row.stackCount ?? 0, "stack")}`
		: "The page holds stacks only for the first rows. heapslack show has them for any row.";
	const hash = `#tables&by=${table.name}&open=${table.name}.${row.number}`;
	const body = html(
		"div",
		{},
		html(
			"p",
			{},
			html("span", { class: "muted" }, `Row ${row.number} `),
			html("code", {}, row.cells[0]),
			" ",
			html("code", { class: "muted" }, row.place),
			" ",
			copyButton("Copy link", () => new URL(hash, location.href).href),
		),
		row.advice && html("p", { class: "change" }, withArrows(row.advice)),
		findingList(row),
		layout && layoutMaps(layout),
		html("p", { class: "muted" }, stackNote),
		...stacks.map(stackDetails),
		row.shown &&
			terminalText("Sizes, owners and evidence, as heapslack show prints them", row.shown),
	);
	return html("tr", { class: "details" }, html("td", { colspan: row.cells.length }, body));
}
