// The table by owner as a tree: each owner below the one that holds all of its holders.
import { chosenList, follow, navigate, toggled } from "./address.js";
import { fillInSteps, html, section } from "./dom.js";
import { formatBytes } from "./format.js";
import { legendKey } from "./heap.js";
import { rowLink, rowsByKey } from "./row.js";

/** @import { Row, Table } from "./data.js" */

const FIRST_OWNERS = 6;
// A branch with this share of the heap starts open.
const OPEN_SHARE = 0.1;

/** @param {Table} table */
export function ownerSection(table) {
	const figure = (/** @type {Row} */ row, /** @type {string} */ key) =>
		row.values[table.columns.findIndex((column) => column.key === key)] ?? 0;
	const own = (/** @type {Row} */ row) => figure(row, "footprint_bytes");
	const retained = (/** @type {Row} */ row) => Math.max(figure(row, "retained_bytes"), own(row));
	const total = table.columns.find(({ key }) => key === "footprint_bytes")?.total || 1;

	/** @type {Map<Row | undefined, Row[]>} */
	const held = new Map();
	for (const row of table.rows.toSorted((a, b) => retained(b) - retained(a))) {
		const parent = rowsByKey.get(`owner.${row.parent}`);
		if (!held.has(parent)) held.set(parent, []);
		held.get(parent)?.push(row);
	}
	/** @type {(() => void)[]} */
	const updates = [];
	follow(["owners"], () => updates.forEach((update) => update()));

	/**
	 * @param {Row | undefined} parent
	 * @param {number} depth
	 * @returns {HTMLElement[]}
	 */
	const branch = (parent, depth) => {
		const list = html("ul");
		return [
			list,
			fillInSteps(list, held.get(parent) ?? [], FIRST_OWNERS, (row) => item(row, depth)),
		];
	};
	const item = (/** @type {Row} */ row, /** @type {number} */ depth) => {
		const key = `${row.number}`;
		const click = () => navigate("owners", { owners: toggled("owners", key) });
		const toggle = html("button", { class: "toggle", "aria-label": row.cells[0], click });
		const below = html("div", { style: `--depth:${depth + 1}` });
		const update = () => {
			below.hidden = retained(row) > OPEN_SHARE * total === chosenList("owners").includes(key);
			toggle.setAttribute("aria-expanded", `${!below.hidden}`);
			if (!below.hidden && !below.firstChild) below.append(...branch(row, depth + 1));
		};
		if (held.has(row)) {
			updates.push(update);
			update();
		}
		const line = html(
			"div",
			{ class: "owner-line" },
			html(
				"div",
				{},
				held.has(row) ? toggle : html("i"),
				rowLink("owner", row.number, row.cells[0]),
			),
			html("span", { class: "number" }, formatBytes(retained(row))),
			html(
				"div",
				{ class: "bar", title: `${formatBytes(own(row))} in its own blocks` },
				html("span", { class: "data", style: `width:${(100 * own(row)) / total}%` }),
				html("span", {
					class: "held",
					style: `width:${(100 * (retained(row) - own(row))) / total}%`,
				}),
			),
		);
		return html("li", {}, line, below);
	};
	return section(
		"owners",
		"Owners",
		"What keeps the blocks alive, by retained bytes: the footprint of all that hangs from the owner.",
		html("div", { class: "owner-tree" }, ...branch(undefined, 0)),
		html(
			"p",
			{ class: "legend" },
			legendKey("data", "Its own blocks"),
			legendKey("held", "Those of the owners below it"),
		),
	);
}
