// Text for a terminal: wrapped paragraphs and aligned tables. Any text is safe to pass.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

// Wraps at spaces. The first line starts at first_indent, the others at indent.
void paragraph_print(FILE *out, int first_indent, int indent, const char *format, ...)
        G_GNUC_PRINTF(4, 5);

struct grid_column {
	const char *title;
	bool text; // left-aligned, and shortened to fit; otherwise a number
	// When the terminal is too narrow, columns move to a line below their row, the highest
	// spill first. 0 stays.
	int spill;
};

struct grid;

// The columns must outlive the grid. Those whose cells are all empty are left out.
struct grid *grid_new(const struct grid_column *columns, size_t count);
// The next cell, row by row. Frees the text, which may be NULL.
void grid_take(struct grid *grid, char *text);
// A line below the row that is being filled or was last filled. Frees the text.
void grid_take_note(struct grid *grid, char *text);
// Frees the grid.
void grid_print(struct grid *grid, FILE *out);
