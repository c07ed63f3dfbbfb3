// Sortable, searchable tables whose rows open.
import { chosen, chosenList, follow, navigate, toggled } from "./address.js";
import { choices, searchBox } from "./controls.js";
import { report } from "./data.js";
import { html, section } from "./dom.js";
import { formatBytes, formatCount, plural } from "./format.js";
import { holdsWords, searchWords, siteLabel } from "./names.js";
import { rowDetails } from "./row.js";

/** @import { Column, Row, Table } from "./data.js" */

const FIRST_ROWS = 15;

/**
 * Unknown values go last in both directions.
 * @param {number} column
 * @param {boolean} descending
 * @returns {(a: Row, b: Row) => number}
 */
function rowOrder(column, descending) {
	return (a, b) => {
		const [left, right] = [a.cells[column], b.cells[column]];
		if (!left || !right) return Number(!left) - Number(!right);
		const order = Number(a.values[column]) - Number(b.values[column]) || left.localeCompare(right);
		return descending ? -order : order;
	};
}

/** @param {Column} column */
function columnHeading({ key, kind, title, meaning }) {
	const [first, second] = kind === "text" ? [key, `-${key}`] : [`-${key}`, key];
	const click = () => navigate("tables", { sort: chosen("sort") === first ? second : first });
	return html(
		"th",
		{ scope: "col", class: `${kind} ${key}` },
		html("button", { title: meaning, click }, title),
	);
}

/**
 * @param {Table} table
 * @param {string} title
 * @param {(column: number) => number} sumOf
 */
function sumLine(table, title, sumOf) {
	const cells = table.columns.slice(1).map((column, index) => {
		if (column.total === undefined) return html("td");
		const sum = sumOf(index + 1);
		const text = column.kind === "bytes" && sum ? formatBytes(sum) : formatCount(sum);
		return html("td", { "data-sum": column.key }, column.isChange && sum > 0 && "+", text);
	});
	return html("tr", {}, html("th", { scope: "row", class: "text" }, title), ...cells);
}

/** @param {Table} table */
function describeFolded({ folded }) {
	return (
		`${plural(folded.rows, "more row")}, none above ${formatBytes(folded.largest)}, ` +
		"count in the total but are not in this page. --top N adds them, and CSV has them all."
	);
}

class TableView {
	/** @param {Table} table */
	constructor(table) {
		this.table = table;
		this.limit = FIRST_ROWS;
		/** @type {Map<Row, HTMLElement>} */
		this.lines = new Map();
		/** @type {Map<Row, HTMLElement>} */
		this.details = new Map();
		this.headings = table.columns.map(columnHeading);
		this.body = html("tbody");
		this.sums = html("tfoot");
		this.status = html("p", { class: "muted", role: "status" });
		const click = () => {
			this.limit *= 3;
			this.draw();
		};
		this.more = html("button", { class: "more", click });
		const head = html("thead", {}, html("tr", {}, ...this.headings));
		this.view = html(
			"div",
			{},
			html("div", { class: "scroller" }, html("table", {}, head, this.body, this.sums)),
			html("div", { class: "foot" }, this.status, this.more),
		);
	}

	/** @param {Row} row */
	keyOf(row) {
		return `${this.table.name}.${row.number}`;
	}

	/** @param {Row} row */
	line(row) {
		const click = () => navigate("tables", { open: toggled("open", this.keyOf(row)) });
		const keydown = (/** @type {KeyboardEvent} */ event) => {
			const lines = /** @type {HTMLElement[]} */ ([...this.body.querySelectorAll("tr[tabindex]")]);
			if (event.key === "Enter" || event.key === " ") click();
			else if (event.key === "ArrowDown") lines[lines.indexOf(line) + 1]?.focus();
			else if (event.key === "ArrowUp") lines[lines.indexOf(line) - 1]?.focus();
			else return;
			event.preventDefault();
		};
		const cells = this.table.columns.map(({ kind, key }, index) => {
			const [value, text] = [row.values[index], row.cells[index]];
			const title = kind === "bytes" && value !== null ? plural(value, "byte") : text;
			const classes = `${kind} ${key}${value === 0 ? " muted" : ""}`;
			return html("td", { class: classes, title }, key === "function" ? siteLabel(text) : text);
		});
		/** @type {HTMLElement} */
		const line = html("tr", { tabindex: 0, click, keydown }, ...cells);
		this.lines.set(row, line);
		return line;
	}

	/** @param {Row[]} rows */
	sort(rows) {
		const descending = chosen("sort").startsWith("-");
		const column = this.table.columns.findIndex(
			({ key }) => key === chosen("sort").slice(Number(descending)),
		);
		const direction = descending ? "descending" : "ascending";
		this.headings.forEach((heading, index) =>
			heading.setAttribute("aria-sort", index === column ? direction : "none"),
		);
		return column < 0 ? rows : rows.sort(rowOrder(column, descending));
	}

	/**
	 * @param {Row} row
	 * @param {string[]} open the last is the one that the address leads to
	 */
	elementsOf(row, open) {
		const line = this.lines.get(row) ?? this.line(row);
		const isOpen = open.includes(this.keyOf(row));
		line.setAttribute("aria-expanded", `${isOpen}`);
		line.removeAttribute("aria-current");
		if (open.at(-1) === this.keyOf(row)) line.setAttribute("aria-current", "true");
		if (!isOpen) return [line];
		const details = this.details.get(row) ?? rowDetails(this.table, row);
		this.details.set(row, details);
		return [line, details];
	}

	draw() {
		const { table } = this;
		const words = searchWords(chosen("find"));
		const open = chosenList("open");
		const rows = this.sort(
			table.rows.filter((row) => holdsWords([row.place, ...row.cells].join(" "), words)),
		);
		const shown = rows.filter((row, i) => i < this.limit || open.includes(this.keyOf(row)));
		const focused = document.activeElement;
		this.body.replaceChildren(...shown.flatMap((row) => this.elementsOf(row, open)));
		if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });

		const matching = (/** @type {number} */ column) =>
			rows.reduce((sum, row) => sum + (row.values[column] ?? 0), 0);
		this.sums.replaceChildren(
			...(words.length ? [sumLine(table, "Matching rows", matching)] : []),
			sumLine(table, "All rows", (column) => table.columns[column].total ?? 0),
		);
		const count = words.length
			? `${formatCount(rows.length)} of ${plural(table.rows.length, "row")} match.`
			: `${plural(rows.length, "row")}.`;
		this.status.textContent = table.folded.rows ? `${count} ${describeFolded(table)}` : count;
		this.more.hidden = shown.length === rows.length;
		this.more.textContent = `Show more (${formatCount(rows.length - shown.length)} left)`;
	}
}

export function tableSection() {
	const views = report.tables.map((table) => new TableView(table));
	const grouping = choices("tables", "by", "Grouping", report.tables, report.firstTable);
	const holder = html("div");
	follow(["by"], () => holder.replaceChildren(views[grouping.index()].view));
	follow(["by", "sort", "find", "open"], () => views[grouping.index()].draw());
	return section(
		"tables",
		report.compared ? "Changes" : "Sites and types",
		(report.compared ? "A change is the later figure less the earlier one. " : "") +
			"A heading sorts by its column. A row opens to show more.",
		html("div", { class: "controls" }, grouping.view, searchBox("tables", "find", "Search rows")),
		holder,
	);
}
