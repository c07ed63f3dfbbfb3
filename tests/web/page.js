// Drives the reports that tests/cli/page.bats leaves in the current folder.
import assert from "node:assert/strict";
import { describe, it, before, after } from "node:test";
import { pathToFileURL } from "node:url";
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
		assert.deepEqual(await browser.messages(), []);
		assert.deepEqual(await browser.requests(), [pathToFileURL(file).href]);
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
	before(() => browser.start());
	after(() => browser.stop());

	onPage("gives the split, the advice and the layout", "shop.html", async () => {
		await shows("h1", /^shop: peak heap 725\.6 kB in 10,450 blocks/);
		await shows(".parts b", /^430\.0 kB\|210\.0 kB\|2\.0 kB\|83\.6 kB$/);
		await shows(".advice li:first-child", /160\.0 kB.*take_orders/);
		await shows("#layouts figure:nth-child(1) .member", /^paid\|price\|shipped\|next\|gift$/);
		await shows("#layouts figure:nth-child(2) figcaption", /24 bytes, 5 of padding/);
		await shows("#layouts ol", /move here now at shop\.c:\d+/);
		await shows("#layouts pre", /^clang-reorder-fields .* --fields-order=paid,/);
		await shows("#allocators li", /jemalloc729\.6 kB/);
		await shows("#timeline .status", /^Highest/);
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
		await browser.click("#sizes aside button");
		await shows("tr[aria-expanded=true] .function", /^take_orders /);
	});

	onPage("switches between light and dark", "shop.html", async () => {
		const background = "return getComputedStyle(document.body).backgroundColor";
		const first = await browser.evaluate(background);
		await browser.click("#theme");
		assert.notEqual(await browser.evaluate(background), first);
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
		await browser.type(".flame", (KEYS.down + KEYS.enter).repeat(40));
		await shows("#flame .status", /small frames, folded/);
	});

	onPage("compares two captures", "diff.html", async () => {
		await shows("h1", /-160\.0 kB/);
		await shows("tbody tr:first-child", /take_orders.*-160\.0 kB160\.0 kB160\.0 kB/);
	});

	onPage("draws a report without rows", "empty.html", async () => {
		await shows("#tables .foot", /^0 rows/);
	});
});
