// Draws the browser with ncurses.
#pragma once

#include "tui/listing.h"

// Text that takes the place of the rows: one row in full, or the help.
struct pager {
	char **lines; // safe text; NULL when closed
	int top;
	int left;
};

struct screen {
	const struct listing *listing;
	const char *state;  // "live", "paused", or the capture's name
	const char *notice; // what went wrong last, or NULL
	bool searching;
	int top; // the first row in view
	struct pager pager;
};

void screen_start(bool color);
void screen_draw(struct screen *screen);
// How many rows or lines are in view.
int screen_body_height(void);
// The next (1) or previous (-1) of the columns in view; NULL stands for the rank.
const struct column *screen_next_column(const struct listing *listing, int direction);
