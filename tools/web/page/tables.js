// Sortable, searchable tables whose rows open to show their advice, layout and stacks.
import { report } from "./data.js";
import { choices, fillInSteps, html, searchBox, section } from "./dom.js";
import { formatBytes, formatCount, plural, withArrows } from "./format.js";
import { layoutMaps } from "./layouts.js";

/** @import { Row, Stack, Table } from "./data.js" */

const FIRST_ROWS = 15;
const UNSORTED = -1;

const tableState = {
	table: report.tables[report.firstTable],
	search: "",
	column: UNSORTED,
	descending: true,
};
const tableHead = html("thead");
const tableBody = html("tbody");
const tableFoot = html("div", { class: "foot" });
const tableSearch = searchBox("Search rows", (text) => {
	tableState.search = text;
	drawRows();
});
const tableChoices = choices(
	"Grouping",
	report.tables.map((table) => table.title),
	(index) => {
		Object.assign(tableState, { table: report.tables[index], column: UNSORTED });
		drawHead();
		drawRows();
	},
	report.firstTable,
);

/**
 * Unknown values go last in both directions.
 * @param {Row} a
 * @param {Row} b
 */
function compareRows(a, b) {
	const { column } = tableState;
	const [left, right] = [a.cells[column], b.cells[column]];
	if (!left || !right) return Number(!left) - Number(!right);
	const order = Number(a.values[column]) - Number(b.values[column]) || left.localeCompare(right);
	return tableState.descending ? -order : order;
}

/** @param {number} column */
function sortBy(column) {
	const numeric = tableState.table.columns[column].kind !== "text";
	tableState.descending = column === tableState.column ? !tableState.descending : numeric;
	tableState.column = column;
	const direction = tableState.descending ? "descending" : "ascending";
	tableHead
		.querySelectorAll("th")
		.forEach((heading, index) =>
			heading.setAttribute("aria-sort", index === column ? direction : "none"),
		);
	drawRows();
}

function drawHead() {
	tableHead.replaceChildren(
		html(
			"tr",
			{},
			...tableState.table.columns.map((column, index) =>
				html(
					"th",
					{ scope: "col", class: `${column.kind} ${column.key}` },
					html("button", { title: column.meaning, click: () => sortBy(index) }, column.title),
				),
			),
		),
	);
}

/** @param {string} frame a function, and after two spaces where it is */
function splitPlace(frame) {
	const gap = frame.lastIndexOf("  ");
	return gap < 0 ? [frame, ""] : [frame.slice(0, gap), frame.slice(gap)];
}

/** @param {string} frame */
function withMutedPlace(frame) {
	const [name, place] = splitPlace(frame);
	return [name, html("span", { class: "muted" }, place)];
}

/**
 * @param {Stack} stack
 * @param {number} index
 */
function stackDetails(stack, index) {
	const callers = stack.frames.map((frame) => splitPlace(frame)[0]).join(" ← ");
	return html(
		"details",
		{ class: "stack", open: index === 0 || undefined },
		html("summary", {}, html("b", {}, formatBytes(stack.footprint)), " ", callers),
		html("ol", {}, ...stack.frames.map((frame) => html("li", {}, ...withMutedPlace(frame)))),
	);
}

/** @param {Row} row */
function rowDetails(row) {
	const stacks = row.stacks ?? [];
	const layout = row.layout === undefined ? undefined : report.layouts?.[row.layout];
	const stackNote = stacks.length
		? `The heaviest ${stacks.length} of ${plural(row.stackCount ?? 0, "stack")}`
		: "The page holds stacks only for the first sites and types. heapslack show has them for any row.";
	return html(
		"tr",
		{ class: "details" },
		html(
			"td",
			{ colspan: row.cells.length },
			html(
				"p",
				{},
				html("code", {}, row.cells[0]),
				" ",
				html("code", { class: "muted" }, row.place),
			),
			row.advice && html("p", {}, withArrows(row.advice)),
			...(row.findings ?? []).map((text) => html("p", { class: "muted" }, withArrows(text))),
			layout && layoutMaps(layout),
			html("p", { class: "muted" }, stackNote),
			...stacks.map(stackDetails),
		),
	);
}

/** @param {Row} row */
function tableRow(row) {
	const toggle = () => {
		const open = line.getAttribute("aria-expanded") === "true";
		line.setAttribute("aria-expanded", `${!open}`);
		if (open) line.nextElementSibling?.remove();
		else line.after(rowDetails(row));
	};
	const keydown = (/** @type {KeyboardEvent} */ event) => {
		const lines = /** @type {HTMLElement[]} */ ([...tableBody.querySelectorAll("[tabindex]")]);
		if (event.key === "Enter" || event.key === " ") toggle();
		else if (event.key === "ArrowDown") lines[lines.indexOf(line) + 1]?.focus();
		else if (event.key === "ArrowUp") lines[lines.indexOf(line) - 1]?.focus();
		else return;
		event.preventDefault();
	};
	const cells = tableState.table.columns.map((column, index) => {
		const value = row.values[index];
		const title =
			column.kind === "bytes" && value !== null ? plural(Number(value), "byte") : row.cells[index];
		const classes = `${column.kind} ${column.key}${value === 0 ? " muted" : ""}`;
		return html("td", { class: classes, title }, ...withMutedPlace(row.cells[index]));
	});
	/** @type {HTMLElement} */
	const line = html(
		"tr",
		{ tabindex: 0, "aria-expanded": false, click: toggle, keydown },
		...cells,
	);
	return line;
}

/**
 * @param {Table} table
 * @param {number} matches
 */
function describeRows(table, matches) {
	const { rows, footprint } = table.folded;
	const count = tableState.search
		? `${formatCount(matches)} of ${plural(table.rows.length, "row")} match.`
		: `${plural(matches, "row")}.`;
	const folded =
		` ${plural(rows, "smaller row")} of ${formatBytes(footprint)} in all ` +
		"are folded: they count in the totals, and cannot be searched.";
	return rows ? count + folded : count;
}

/** @param {Row} [pinned] a row to put first */
function drawRows(pinned) {
	const { table, search, column } = tableState;
	const rows = table.rows.filter(
		(row) =>
			row !== pinned &&
			(!search || [row.place, ...row.cells].some((cell) => cell.toLowerCase().includes(search))),
	);
	if (column !== UNSORTED) rows.sort(compareRows);
	if (pinned) rows.unshift(pinned);
	const more = fillInSteps(tableBody, rows, FIRST_ROWS, tableRow);
	tableFoot.replaceChildren(
		html("p", { class: "muted", role: "status" }, describeRows(table, rows.length)),
		more,
	);
}

/**
 * Brings a row of the table of sites into view, open.
 * @param {number} index
 */
export function revealSite(index) {
	tableState.search = tableSearch.value = "";
	tableChoices.querySelector("button")?.click();
	const inView = index < FIRST_ROWS;
	if (!inView) drawRows(tableState.table.rows[index]);
	const line = tableBody.rows[inView ? index : 0];
	line.click();
	line.focus({ preventScroll: true });
	line.scrollIntoView();
}

export function tableSection() {
	drawHead();
	drawRows();
	return section(
		"tables",
		report.compared ? "Changes" : "Sites and types",
		"A heading sorts by its column. A row opens to show more.",
		html("div", { class: "controls" }, tableChoices, tableSearch),
		html("div", { class: "scroller" }, html("table", {}, tableHead, tableBody)),
		tableFoot,
	);
}
