// The flame graph, drawn downwards from the outermost caller. Only visible frames become elements.
import { chosen, follow, navigate } from "./address.js";
import { choices, searchBox } from "./controls.js";
import { html, section } from "./dom.js";
import { formatBytes, formatCount, formatShare, plural } from "./format.js";
import { holdsWords, searchWords, shortName, splitPlace } from "./names.js";

/** @import { Flame } from "./data.js" */
/** @typedef {import("d3-hierarchy").HierarchyRectangularNode<number>} FlameNode */

const FRAME_PIXELS = 20;
// The frames that nearly every stack starts with say little, so the view opens at their end.
const TRUNK_SHARE = 0.85;
const CALLERS_IN_VIEW = 6;
const NARROWEST_SHARE = 0.002;
const NARROWEST_LABEL_SHARE = 0.02;

class FlameGraph {
	/** @param {Flame} flame */
	constructor(flame) {
		this.flame = flame;
		/** @type {number[][]} */
		const callees = flame.caller.map(() => []);
		flame.caller.forEach((caller, node) => node && callees[caller].push(node));
		this.root = /** @type {FlameNode} */ (d3.hierarchy(0, (node) => callees[node]));
		this.zoomed = this.cursor = this.root;
		this.weight = flame.weights[0];
		/** @type {FlameNode[]} */
		this.nodes = [];
		this.root.each((node) => (this.nodes[node.data] = node));
		/** @type {Set<number>} the names that match the search */
		this.found = new Set();
		/** @type {Set<FlameNode>} the frames of those names, or the boxes that they are folded into */
		this.hits = new Set();
		/** @type {Map<FlameNode, HTMLElement>} */
		this.boxes = new Map();
		this.frames = html("div");
		this.status = html("p", { class: "status", role: "status" });
		this.matches = html("p", { class: "muted matches", role: "status" });
		this.next = html("button", { click: () => this.zoomToNextHit() }, "Next match");
		this.reset = html("button", { click: () => this.zoom(this.root) }, "Reset zoom");
		this.view = html(
			"div",
			{
				class: "flame",
				tabindex: 0,
				role: "application",
				"aria-label": "Flame graph",
				keydown: (event) => this.press(event),
				mouseleave: () => this.describe(this.cursor),
			},
			this.frames,
		);
	}

	/** @param {FlameNode} node */
	nameOf(node) {
		const name = this.flame.name[node.data];
		return name < 0 ? `${plural(-name, "small frame")}, folded` : this.flame.names[name];
	}

	/** @param {FlameNode} node */
	weightOf(node) {
		return this.weight.values[node.data];
	}

	/** @param {number} amount */
	formatWeight(amount) {
		const text = this.weight.unit === "bytes" ? formatBytes(amount) : formatCount(amount);
		return `${text} (${formatShare(amount, this.weightOf(this.root))})`;
	}

	/** @param {number} index */
	weigh(index) {
		this.weight = this.flame.weights[index];
		this.root.each((node) => Object.assign(node, { value: this.weightOf(node) }));
		this.root.sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
		d3.partition()(this.root);
	}

	/** @param {string} search may be a site as the tables show it; frames have no file and line */
	find(search) {
		const words = searchWords(splitPlace(search.trim())[0]).filter(
			(word) => !/\w\.\w+:\d+$/.test(word),
		);
		const { names, name, home } = this.flame;
		this.found = new Set(
			[...names.keys()].filter((i) => i && words.length && holdsWords(names[i], words)),
		);
		const frames = this.nodes.filter((node) => this.found.has(name[node.data]));
		const homes = [...this.found].map((index) => this.nodes[home[index]]);
		this.hits = new Set(
			[...frames, ...homes]
				.filter((node) => this.weightOf(node) > 0)
				.sort((a, b) => this.weightOf(b) - this.weightOf(a)),
		);
		this.next.hidden = !words.length;
		this.next.disabled = !this.hits.size;
		this.matches.textContent = words.length ? this.describeMatches() : "";
	}

	/** Each function's sums are exact, whatever is folded. Those of several may overlap. */
	describeMatches() {
		const found = [...this.found];
		const { own, whole } = this.weight;
		const omitted = this.flame.omittedNames;
		const caveat = omitted
			? ` The ${plural(omitted, "smallest function")} cannot be searched.`
			: "";
		if (!found.length) return `No function matches.${caveat}`;
		const allocated = found.reduce((sum, name) => sum + own[name], 0);
		const below = found.reduce(
			(most, name) => Math.max(most, whole[name]),
			Math.max(allocated, this.matchedWeight()),
		);
		const exact = found.length === 1 || !this.flame.foldedFrames;
		return (
			`Matches ${this.formatWeight(allocated)} at the sites of ${plural(found.length, "function")}, ` +
			`and ${exact ? "" : "at least "}${this.formatWeight(below)} with callees.${caveat}`
		);
	}

	zoomToNextHit() {
		const hits = [...this.hits];
		if (hits.length) this.zoom(hits[(hits.indexOf(this.zoomed) + 1) % hits.length]);
	}

	/** @param {FlameNode} node */
	zoom(node) {
		navigate("flame", { zoom: node.data || null });
	}

	showZoomed() {
		const node = this.nodes[Number(chosen("zoom"))] ?? this.root;
		this.zoomed = this.cursor = this.weightOf(node) ? node : this.root;
		this.reset.disabled = this.zoomed === this.root;
		this.draw();
		let first = this.zoomed;
		const least = this.zoomed === this.root ? this.weightOf(this.root) * TRUNK_SHARE : Infinity;
		while (first.children && this.weightOf(first.children[0]) > least) first = first.children[0];
		this.view.scrollTop = (first.depth - CALLERS_IN_VIEW) * FRAME_PIXELS;
	}

	/** @param {FlameNode} node */
	describe(node) {
		this.status.replaceChildren(
			html("b", {}, this.formatWeight(this.weightOf(node))),
			" ",
			html("code", {}, this.nameOf(node)),
		);
	}

	/** @param {FlameNode} node */
	box(node) {
		const { x0, x1, depth } = this.zoomed;
		const caller = node.depth < depth;
		const left = caller ? 0 : (node.x0 - x0) / (x1 - x0 || 1);
		const width = node.depth <= depth ? 1 : (node.x1 - node.x0) / (x1 - x0);
		const name = this.flame.name[node.data];
		const box = html(
			"div",
			{
				style:
					`left:${100 * left}%;width:${100 * width}%;top:${node.depth * FRAME_PIXELS}px;` +
					`--hue:${14 + ((name * 13) % 34)}`,
				click: () => this.zoom(node),
				mouseenter: () => this.describe(node),
			},
			width > NARROWEST_LABEL_SHARE && shortName(this.nameOf(node)),
		);
		box.classList.toggle("caller", caller);
		box.classList.toggle("folded", name < 0);
		box.classList.toggle("match", this.hits.has(node));
		return box;
	}

	/** The weight under matching frames, each stack counted once. */
	matchedWeight() {
		let sum = 0;
		const pending = [this.root];
		for (const node of pending) {
			if (this.found.has(this.flame.name[node.data])) sum += this.weightOf(node);
			else node.children?.forEach((callee) => pending.push(callee));
		}
		return sum;
	}

	draw() {
		const narrowest = this.weightOf(this.zoomed) * NARROWEST_SHARE;
		const visible = [this.zoomed];
		for (const node of visible) {
			visible.push(...(node.children ?? []).filter((callee) => this.weightOf(callee) > narrowest));
		}
		this.frames.style.height = `${(visible[visible.length - 1].depth + 1) * FRAME_PIXELS}px`;
		visible.push(...this.zoomed.ancestors().slice(1));
		this.boxes = new Map(visible.map((node) => [node, this.box(node)]));
		this.frames.replaceChildren(...this.boxes.values());
		// A match that is too narrow to draw is marked on its nearest caller that is drawn.
		for (const hit of this.hits) {
			const path = hit.ancestors();
			if (this.boxes.has(hit) || !path.includes(this.zoomed)) continue;
			this.boxes
				.get(path.find((node) => this.boxes.has(node)) ?? hit)
				?.classList.add("above-match");
		}
		this.point(this.cursor);
	}

	/** @param {FlameNode | null | undefined} node */
	point(node) {
		if (!node || !this.boxes.has(node)) return;
		this.boxes.get(this.cursor)?.classList.remove("cursor");
		this.boxes.get(node)?.classList.add("cursor");
		this.cursor = node;
		this.describe(node);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		if (event.altKey) return;
		const level = [...this.boxes.keys()].filter((node) => node.depth === this.cursor.depth);
		const place = level.indexOf(this.cursor);
		if (event.key === "ArrowUp") this.point(this.cursor.parent);
		else if (event.key === "ArrowDown") this.point(this.cursor.children?.[0]);
		else if (event.key === "ArrowLeft") this.point(level[place - 1]);
		else if (event.key === "ArrowRight") this.point(level[place + 1]);
		else if (event.key === "Enter") this.zoom(this.cursor);
		else if (event.key === "Escape") this.zoom(this.root);
		else return;
		event.preventDefault();
		this.boxes.get(this.cursor)?.scrollIntoView({ block: "nearest" });
	}
}

/** @param {Flame} flame */
export function flameSection(flame) {
	const graph = new FlameGraph(flame);
	const options = flame.weights.map(({ title }) => ({ name: title.toLowerCase(), title }));
	const weights = choices("flame", "weight", "Weight", options);
	const search = searchBox("flame", "frames", "Search frames");
	search.addEventListener("keydown", (event) => event.key === "Enter" && graph.zoomToNextHit());
	follow(["weight"], () => graph.weigh(weights.index()));
	follow(["weight", "frames"], () => graph.find(chosen("frames")));
	follow(["weight", "frames", "zoom"], () => graph.showZoomed());
	const folded = `${plural(flame.foldedFrames, "small frame")} are folded into the grey boxes. A search finds their functions.`;
	return section(
		"flame",
		"Flame graph",
		"Callers are above their callees. Click to zoom, or use the arrows, Enter and Escape. An underlined frame has a narrow match below it.",
		html("div", { class: "controls" }, weights.view, graph.reset, search, graph.next),
		graph.matches,
		graph.view,
		graph.status,
		flame.foldedFrames > 0 && html("p", { class: "muted" }, folded),
	);
}
