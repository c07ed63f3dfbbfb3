// Drives the reports that tests/cli/page.bats leaves in the current folder.
import assert from "node:assert/strict";
import { describe, it, before, after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Browser, KEYS } from "./browser.js";

const browser = new Browser();
const FRAMES = ".flame div div";

/**
 * Every page must also load nothing but itself, and keep the console empty.
 * @param {string} title
 * @param {string} file
 * @param {() => Promise<void>} steps
 */
function onPage(title, file, steps) {
	it(title, async () => {
		await browser.open(file);
		await steps();
		assert.deepEqual(await browser.driver.complaints(), []);
	});
}

/**
 * @param {string} selector
 * @param {RegExp} pattern
 */
async function shows(selector, pattern) {
	assert.match((await browser.texts(selector)).join("|"), pattern);
}

describe("the page", () => {
	before(() => browser.driver.start());
	after(() => browser.driver.stop());

	it("would be caught if it failed", async () => {
		await browser.open("faulty.html");
		while (!(await browser.driver.complaints()).length) await sleep(50);
	});

	onPage("gives the split, the advice and the layout", "shop.html", async () => {
		await shows("h1", /^shop: peak heap 725\.6 kB in 10,450 blocks/);
		await shows(".parts b", /^430\.0 kB\|210\.0 kB\|2\.0 kB\|83\.6 kB$/);
		await shows(".advice li:first-child", /160\.0 kB.*take_orders/);
		await shows("#layouts figure:nth-child(1) .member", /^paid\|price\|shipped\|next\|gift$/);
		await shows("#layouts figure:nth-child(2) figcaption", /24 bytes, 5 of padding/);
		await shows("#layouts ol", /move here now at shop\.c:\d+/);
		await shows("#layouts pre", /^clang-reorder-fields .* --fields-order=paid,/);
		await shows("#allocators li", /jemalloc729(\.6 kB|,600 B)/);
		await shows("#timeline [role=status]", /^Highest/);
	});

	onPage("sorts by a column, both ways", "shop.html", async () => {
		await browser.click("th.blocks button");
		await shows("td.blocks", /^10,000\|300\|100\|50$/);
		await browser.type("th.blocks button", KEYS.enter);
		await shows("td.blocks", /^50\|100\|300\|10,000$/);
	});

	onPage("searches rows and frames", "shop.html", async () => {
		await browser.type("#tables input", " Write_N");
		await shows("td.function", /^write_notes +shop\.c:43\|write_notes +shop\.c:41$/);
		await browser.click("#flame .choices button", "Blocks");
		await browser.type("#flame input", "notes");
		await shows(".flame .match", /^write_notes$/);
		await shows(".matches", /^Matches 400 /);
	});

	onPage("zooms with the mouse", "shop.html", async () => {
		await browser.click("#flame .choices button", "Footprint");
		await browser.click(FRAMES, "fill_cache");
		await shows(`${FRAMES}:not(.caller)`, /^fill_cache$/);
		await shows("#flame .status", /^200\.8 kB/);
		await browser.click("#flame button", "Reset zoom");
		await shows(FRAMES, /take_orders/);
	});

	onPage("works by keyboard", "shop.html", async () => {
		await browser.click("#flame .choices button", "Waste");
		await browser.type(".flame", KEYS.down.repeat(12) + KEYS.right + KEYS.enter);
		await shows(`${FRAMES}:not(.caller)`, /^write_notes$/);
		await browser.type(".flame", KEYS.escape);
		await shows(FRAMES, /take_orders/);
		await browser.type("tbody tr", KEYS.enter);
		await shows(".details .stack li", /^take_orders .*\|main /);
		await browser.click("#sizes button", "All");
		await browser.type("#sizes svg", KEYS.right);
		await shows("#sizes h3", /^4,008-byte class: 50 blocks/);
	});

	onPage("leads from a size class to its sites", "shop.html", async () => {
		await browser.click("#sizes button", "16-byte");
		await browser.click(".size-class", "48-byte class");
		await shows("#sizes h3", /10,000 blocks, 80\.0 kB/);
		await browser.click("#sizes aside a");
		await shows("tr[aria-expanded=true] .function", /^take_orders /);
	});

	onPage("switches between light and dark, and remembers it", "shop.html", async () => {
		const background = "return getComputedStyle(document.body).backgroundColor";
		const first = await browser.evaluate(background);
		await browser.click("#theme");
		await browser.send("/refresh");
		assert.notEqual(await browser.evaluate(background), first);
	});

	onPage("has an address for each choice, and goes back", "shop.html", async () => {
		await browser.click("tbody tr", "fill_cache");
		await browser.click("th.blocks button");
		await shows("tr[aria-expanded=true] .function", /^fill_cache [^|]*$/);
		await browser.click(FRAMES, "take_orders");
		await browser.click("#sizes button", "16-byte");
		await browser.click(".size-class", "48-byte class");
		const address = await browser.evaluate("return location.href");
		for (let step = 0; step < 3; step++) await browser.send("/back");
		await shows(`${FRAMES}:not(.caller)`, /main/);
		await shows("th[aria-sort=descending]", /^Blocks$/);
		await browser.open(address);
		await shows("tr[aria-expanded=true] .function", /^fill_cache /);
		await shows(`${FRAMES}:not(.caller)`, /^take_orders$/);
		await shows("#sizes h3", /^48-byte class/);
	});

	onPage("copies commands, orders, stacks and links by keyboard", "shop.html", async () => {
		await browser.click("tbody tr", "take_orders");
		const copy = async (/** @type {string} */ label) => {
			await browser.press(".details button", label, KEYS.enter);
			await shows(":focus", /^Copied$/);
			return browser.paste();
		};
		assert.match(await copy("Copy command"), /^clang-reorder-fields .* --fields-order=paid,/);
		assert.equal((await copy("Copy order")).split("\n").length, 5);
		assert.match(await copy("Copy stack"), /^take_orders {2}shop\.c:31\nmain /);
		await browser.open(await copy("Copy link"));
		await shows("tr:focus[aria-expanded=true]", /^take_orders /);
	});

	onPage("finds a site as it is displayed, and adds up what matches", "shop.html", async () => {
		await browser.type("#tables input", "write_notes shop.c:41");
		await shows("td.function", /^write_notes shop\.c:41$/);
		await shows("[data-sum=blocks]", /^100\|10,450$/);
		await shows("tfoot tr:last-child [data-sum=overhead_bytes]", /^83\.6 kB$/);
	});

	onPage("sorts the allocators, and tells them apart", "shop.html", async () => {
		const labels = await browser.texts("#allocators li > :nth-child(3)");
		const sizes = labels.map((label) => parseFloat(label.replaceAll(",", "")));
		assert.deepEqual(
			sizes,
			[...sizes].sort((a, b) => a - b),
		);
		const exact = await browser.evaluate(`return new Set(JSON.parse(
			document.getElementById("report").textContent).allocators.map(a => a.footprint)).size`);
		assert.equal(new Set(labels).size, exact);
	});

	onPage("draws RSS, the use of members and the owners", "gallery.html", async () => {
		await shows(".split h3", /^RSS at exit: /);
		await shows(".split .key", /^Live\|/);
		await shows(".advice .certainty", /on this run's data/);
		await shows("#layouts .bytes-map .idle", /sequel/);
		await shows("#layouts .findings", /sequel/);
		await shows("#owners li li li .link", /Shelf\.books/);
		await browser.click("#owners .link", "Shelf.books");
		await shows("tr[aria-expanded=true]", /^Shelf\.books320\.0 kB20,000960\.0 kB/);
		await shows(".details .terminal pre", /Held by\n.*library -> Library\.shelf -> Shelf\.books/);
	});

	onPage("lists what grew in an interval", "gallery.html", async () => {
		await shows(".grew li:first-child", /^take_scratch .*\+4\.0 MB/);
		await browser.press("#timeline svg", "", KEYS.shift, KEYS.end);
		await shows(".grew li:first-child", /^grow_late .*\+1\.0 MB/);
		await shows(".grew li:last-child", /^take_scratch .*-4\.0 MB/);
		await browser.drag("#timeline svg", -300, 352);
		await shows(".grew li", /grow_late [^|]*\+1\.0 MB/);
		assert.match(await browser.evaluate("return location.hash"), /^#timeline&time=\d+-\d+$/);
	});

	onPage(
		"lists every site of a class, largest first",
		"gallery.html#sizes&range=128&class=72",
		async () => {
			await shows("#sizes li:first-child", /^fill_class .*5,000 blocks/);
			await browser.click("#sizes .more");
			assert.equal((await browser.texts("#sizes li")).length, 13);
		},
	);

	onPage(
		"shows whole stacks, and labels the callers of a zoomed frame",
		"gallery.html",
		async () => {
			await browser.click("tbody tr", "descend<0>");
			await shows(".stack li", /\|descend<60>[^|]*\|main /);
			await browser.type("#flame input", `descend<0>${KEYS.enter}`);
			await shows(`${FRAMES}:not(.caller)`, /^descend<0>[^|]*$/);
			assert.equal((await browser.texts(`${FRAMES}.caller`)).includes(""), false);
		},
	);

	onPage("marks and reaches a match that is too narrow to draw", "gallery.html", async () => {
		await browser.type("#flame input", "stray<7>");
		await shows(".flame .above-match", /^main$/);
		await browser.click("#flame button", "Next match");
		await shows(".flame .match", /^stray<7>[^|]*$/);
	});

	onPage("keeps a long name's function and line in sight", "gallery.html", async () => {
		await browser.type("#tables input", "Catalogue<…>::add_entry");
		await shows("td.function", /Catalogue<…>::add_entry\S* gallery\.cc:\d+$/);
		assert.deepEqual(await browser.cutOff("td.function :is(.own, .place)"), []);
	});

	onPage("fits a phone", "phone.html", async () => {
		await browser.send("/frame", { id: 0 });
		await shows(".details", /Row 1/);
		const parts = "html, .advice > li > div, .details td > div, .details figure, .owner-line";
		assert.deepEqual(await browser.cutOff(parts), []);
	});

	onPage("keeps names as text", "hostile.html", async () => {
		await browser.click("tbody tr", "onerror");
		for (const selector of ["td.function", FRAMES, ".stack li", ".command"]) {
			await shows(selector, /<\/script><img src=x onerror=alert\(1\)><!--"\\x1b\[31m\uFFFD/);
		}
		assert.deepEqual(await browser.texts("img"), []);
	});

	onPage("shows what was folded, and loses no weight by it", "branches.html", async () => {
		await browser.click("#flame .choices button", "Blocks");
		await shows("#flame .status", /^65,536 /);
		await shows("#flame > p:last-child", /small frames are folded/);
		await browser.type("#flame input", `level_0${KEYS.enter}`);
		await shows(".matches", /^Matches 65,536 \(100%\) at the sites of 1 function, and 65,536 /);
		await shows(".flame .match", /^[\d,]+ small frames, folded$/);
	});

	onPage("compares two captures", "diff.html", async () => {
		await shows("h1", /-160\.0 kB/);
		await shows("thead th", /\|Blocks change\|Footprint change\|/);
		await shows("tbody tr:first-child", /take_orders.*-160\.0 kB160\.0 kB160\.0 kB/);
	});

	onPage("draws a report without rows", "empty.html", async () => {
		await shows("#tables .foot", /^0 rows/);
	});
});
