// The flame graph, drawn downwards from the outermost caller. Only visible frames become elements.
import { choices, html, searchBox, section } from "./dom.js";
import { formatBytes, formatCount, formatShare, plural } from "./format.js";

/** @import { Flame } from "./data.js" */
/** @typedef {import("d3-hierarchy").HierarchyRectangularNode<number>} FlameNode */

const FRAME_PIXELS = 20;
// The frames that nearly every stack starts with say little, so a long run of them is drawn thin.
const TRUNK = { share: 0.85, pixels: 4, keptLevels: 4 };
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
		this.search = "";
		this.thinLevels = 0;
		/** @type {Map<FlameNode, HTMLElement>} */
		this.boxes = new Map();
		this.frames = html("div");
		this.status = html("p", { class: "status", role: "status" });
		this.matches = html("span", { class: "muted matches" });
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
		this.weigh(0);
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

	/** @param {FlameNode} node */
	isMatch(node) {
		return this.search !== "" && this.nameOf(node).toLowerCase().includes(this.search);
	}

	/** @param {number} index */
	weigh(index) {
		this.weight = this.flame.weights[index];
		this.root.each((node) => Object.assign(node, { value: this.weightOf(node) }));
		this.root.sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
		d3.partition()(this.root);
		this.zoom(this.weightOf(this.zoomed) ? this.zoomed : this.root);
	}

	/** @param {string} text */
	find(text) {
		this.search = text;
		this.draw();
	}

	/** @param {FlameNode} node */
	zoom(node) {
		this.zoomed = this.cursor = node;
		this.reset.disabled = node === this.root;
		this.draw();
	}

	/** @param {FlameNode} node */
	describe(node) {
		this.status.replaceChildren(
			html("b", {}, this.formatWeight(this.weightOf(node))),
			" ",
			html("code", {}, this.nameOf(node)),
		);
	}

	/** How many levels below the root are drawn thin. The zoomed frame is never among them. */
	countThinLevels() {
		let node = this.zoomed;
		const least = this.weightOf(this.root) * TRUNK.share;
		while (this.zoomed === this.root && node.children && this.weightOf(node.children[0]) > least) {
			node = node.children[0];
		}
		return node.depth > 2 * TRUNK.keptLevels ? node.depth - TRUNK.keptLevels : 0;
	}

	/** @param {number} depth */
	topOf(depth) {
		const thin = Math.min(Math.max(depth - 1, 0), this.thinLevels);
		return thin * TRUNK.pixels + (depth - thin) * FRAME_PIXELS;
	}

	/** @param {FlameNode} node */
	box(node) {
		const { x0, x1, depth } = this.zoomed;
		const caller = node.depth < depth;
		const left = caller ? 0 : (node.x0 - x0) / (x1 - x0 || 1);
		const width = node.depth <= depth ? 1 : (node.x1 - node.x0) / (x1 - x0);
		const name = this.flame.name[node.data];
		const top = this.topOf(node.depth);
		const height = this.topOf(node.depth + 1) - top;
		const box = html(
			"div",
			{
				style:
					`left:${100 * left}%;width:${100 * width}%;top:${top}px;height:${height}px;` +
					`--hue:${14 + ((name * 13) % 34)}`,
				click: () => this.zoom(node),
				mouseenter: () => this.describe(node),
			},
			width > NARROWEST_LABEL_SHARE && height === FRAME_PIXELS && this.nameOf(node),
		);
		box.classList.toggle("caller", caller);
		box.classList.toggle("folded", name < 0);
		box.classList.toggle("match", this.isMatch(node));
		return box;
	}

	/** The weight under matching frames, each stack counted once. */
	matchedWeight() {
		let sum = 0;
		const pending = [this.root];
		for (const node of pending) {
			if (this.isMatch(node)) sum += this.weightOf(node);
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
		this.thinLevels = this.countThinLevels();
		this.frames.style.height = `${this.topOf(visible[visible.length - 1].depth + 1)}px`;
		visible.push(...this.zoomed.ancestors().slice(1));
		this.boxes = new Map(visible.map((node) => [node, this.box(node)]));
		this.frames.replaceChildren(...this.boxes.values());
		this.matches.textContent = this.search && `Matches ${this.formatWeight(this.matchedWeight())}`;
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
	const titles = flame.weights.map((weight) => weight.title);
	const folded = `${plural(flame.foldedFrames, "small frame")} are folded into the grey boxes.`;
	return section(
		"flame",
		"Flame graph",
		"Callers are above their callees; a long common start is drawn thin. Click to zoom, or use the arrows, Enter and Escape.",
		html(
			"div",
			{ class: "controls" },
			choices("Weight", titles, (index) => graph.weigh(index)),
			graph.reset,
			graph.matches,
			searchBox("Search frames", (text) => graph.find(text)),
		),
		graph.view,
		graph.status,
		flame.foldedFrames > 0 && html("p", { class: "muted" }, folded),
	);
}
