// The document that tools/web/*.c embeds in the page.

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {"bytes" | "count" | "text"} kind
 * @property {string} [meaning]
 */

/**
 * @typedef {object} Stack
 * @property {number} footprint
 * @property {string[]} frames innermost first
 */

/**
 * @typedef {object} Row
 * @property {string[]} cells one for each column; the first names the row
 * @property {(number | null)[]} values the same as numbers; null for text and what is unknown
 * @property {string} place the source file or module
 * @property {string} advice
 * @property {string[]} [findings] each priced alone, if there are several
 * @property {number} [layout] an index of Report.layouts
 * @property {Stack[]} [stacks]
 * @property {number} [stackCount]
 */

/**
 * @typedef {object} Table
 * @property {string} title
 * @property {Column[]} columns
 * @property {Row[]} rows
 * @property {{rows: number, footprint: number}} folded what was left out of the page
 */

/**
 * @typedef {object} Advice
 * @property {number} row in the table of sites
 * @property {string} explanation
 * @property {number} saving
 * @property {"certain" | "observed" | "at_most"} certainty
 * @property {string | null} type
 * @property {number} blocks
 */

/**
 * A tree in columns. Node 0 is the root, and a caller comes before its callees.
 * @typedef {object} Flame
 * @property {string[]} names
 * @property {number[]} caller
 * @property {number[]} name an index of names; negative for that many folded frames
 * @property {{title: string, unit: "bytes" | "count", values: number[]}[]} weights callees included
 * @property {number} foldedFrames
 */

/**
 * @typedef {object} SizeClass
 * @property {number} size
 * @property {number} blocks
 * @property {number} slack
 * @property {[size: number, blocks: number, slack: number][]} requests
 * @property {[row: number, blocks: number, slack: number][]} sites
 * @property {number} foldedSites
 */

/**
 * @typedef {object} Staircase
 * @property {string} title
 * @property {number[]} steps the smallest classes, used or not
 * @property {SizeClass[]} classes most slack first
 * @property {number} foldedClasses
 */

/**
 * Consecutive bytes of one member or one gap.
 * @typedef {object} Span
 * @property {"member" | "padding" | "rounding" | "headers"} kind
 * @property {number} offset
 * @property {number} bytes
 * @property {string} label
 */

/**
 * @typedef {object} ByteMap
 * @property {number} size
 * @property {number} padding
 * @property {Span[]} spans
 */

/**
 * @typedef {object} Layout
 * @property {string} name
 * @property {string} place
 * @property {number} blocks
 * @property {string | null} advice
 * @property {ByteMap} before
 * @property {ByteMap | null} after
 * @property {Order[]} orders of each type whose members move
 */

/**
 * @typedef {object} Order
 * @property {string} type
 * @property {{name: string, place: string | null, moved: boolean}[]} members
 * @property {number} folded
 * @property {string | null} command
 * @property {string} caution
 */

/**
 * @typedef {object} Part
 * @property {string} name
 * @property {string} meaning
 * @property {boolean} known
 * @property {number} bytes
 */

/**
 * @typedef {object} Heap
 * @property {string} title
 * @property {string} [note]
 * @property {boolean} [current]
 * @property {number} footprint
 * @property {Part[]} parts
 */

/**
 * @typedef {object} Timeline
 * @property {string} process
 * @property {[seconds: number, footprint: number, requested: number, rss: number][]} points
 *   an RSS of 0 is unknown
 * @property {boolean} measured false if what was requested is an estimate
 */

/**
 * A comparison has only the fields that are not optional, and `compared`.
 * @typedef {object} Report
 * @property {string} program
 * @property {string} command
 * @property {string} headline
 * @property {string[]} findings for the whole process
 * @property {string[]} warnings
 * @property {{title: string, value: string, note: string}[]} tiles
 * @property {Table[]} tables
 * @property {number} firstTable
 * @property {string[]} notes
 * @property {Heap[]} [compared]
 * @property {Heap} [heap]
 * @property {Advice[]} [advice]
 * @property {Flame} [flame]
 * @property {Staircase[]} [staircases]
 * @property {Layout[]} [layouts]
 * @property {number} [foldedLayouts]
 * @property {Heap[]} [allocators]
 * @property {Timeline} [timeline]
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById("report")?.textContent ?? "");
