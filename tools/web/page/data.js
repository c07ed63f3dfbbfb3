// The document that tools/web/*.c embeds in the page.

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {"bytes" | "count" | "text"} kind
 * @property {string} [meaning]
 * @property {number} [total] over all rows, if the column adds up
 * @property {boolean} isChange
 */

/**
 * @typedef {object} Stack
 * @property {number} footprint
 * @property {number[]} frames indexes of Report.texts, innermost first
 */

/**
 * @typedef {object} Row
 * @property {number} number from 1, as in the terminal
 * @property {number} [parent] the number of the owner that this owner hangs from
 * @property {string} [shown] what `heapslack show` prints
 * @property {string[]} cells one for each column; the first names the row
 * @property {(number | null)[]} values the same as numbers; null for text and what is unknown
 * @property {string} place the source file or module
 * @property {string} advice
 * @property {string[]} [findings] each priced alone
 * @property {number} [layout] an index of Report.layouts
 * @property {Stack[]} [stacks]
 * @property {number} [stackCount]
 */

/**
 * @typedef {object} Table
 * @property {string} name as after --by
 * @property {string} title
 * @property {Column[]} columns
 * @property {Row[]} rows
 * @property {{rows: number, largest: number}} folded what was left out of the page
 */

/**
 * @typedef {object} Advice
 * @property {number} row its number in the table of sites
 * @property {string} explanation
 * @property {number} saving
 * @property {"certain" | "observed" | "at_most"} certainty
 * @property {string | null} type
 * @property {number} blocks
 */

/**
 * @typedef {object} Weight
 * @property {string} title
 * @property {"bytes" | "count"} unit
 * @property {number[]} values for each node, callees included
 * @property {number[]} own for each name, at its own sites
 * @property {number[]} whole for each name, callees included
 */

/**
 * A tree in columns. Node 0 is the root, and a caller comes before its callees.
 * @typedef {object} Flame
 * @property {string[]} names
 * @property {number[]} caller
 * @property {number[]} name an index of names; negative for that many folded frames
 * @property {Weight[]} weights
 * @property {number[]} home for each name, its heaviest node or the one that it is folded into
 * @property {number} omittedNames
 * @property {number} foldedFrames
 */

/**
 * @typedef {object} SizeClass
 * @property {number} size
 * @property {number} blocks
 * @property {number} slack
 * @property {[size: number, blocks: number, slack: number][]} requests
 * @property {[row: number, text: number, blocks: number, slack: number][]} sites most blocks first
 * @property {number} foldedSites
 */

/**
 * @typedef {object} Staircase
 * @property {string} title
 * @property {number[]} steps the smallest classes, used or not
 * @property {SizeClass[]} classes most bytes first
 * @property {number} foldedClasses
 */

/**
 * Consecutive bytes of one member or one gap.
 * @typedef {object} Span
 * @property {"member" | "padding" | "idle"} kind
 * @property {string} [use] what was found about the member
 * @property {number} offset
 * @property {number} bytes
 * @property {string} label
 */

/**
 * @typedef {object} ByteMap
 * @property {number} size
 * @property {number | null} padding null for the words of a block without a type
 * @property {Span[]} spans
 */

/**
 * @typedef {object} Layout
 * @property {string} name
 * @property {string} place
 * @property {number} blocks
 * @property {string | null} advice
 * @property {number} saving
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
 * @property {{name: string, row: number, keepsGrowing: boolean, bytes: (number | null)[]}[]} sites
 *   the largest first, with their footprint at each point at which it is known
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
 * @property {string} credit
 * @property {Heap[]} [compared]
 * @property {string[]} texts frames and sites, each once
 * @property {string} [printed] the text report
 * @property {Heap[]} [accounts] of RSS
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
