// What the reader's terminal can show.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

// COLUMNS, or the terminal's width, or 100.
int terminal_width(FILE *out);
// Gives all text that many columns, for readers without a terminal; 0 ends that.
void terminal_fix_width(int width);
// A terminal, with NO_COLOR unset.
bool terminal_has_color(FILE *out);

// From now on, work that takes over a second shows its progress on standard error.
void terminal_show_progress(void);
// Erases the progress line. Call before printing.
void terminal_clear_progress(void);

// One safe line on standard error, after "heapslack: ".
void terminal_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
