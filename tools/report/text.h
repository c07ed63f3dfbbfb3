// The parts of the text report, for the commands that show some of them.
#pragma once

#include "report/grid.h"
#include "report/report.h"

// What the heap is, and where its bytes go. Lines that are not yet safe; g_strfreev() them.
char **text_headline(const struct table *table);
// "rec_new  shop.c:22". Not yet safe.
char *text_site(const char *function, const struct frame *frame);
// The same, or "sqlite3_step  libsqlite3.so.0". Not yet safe.
char *text_call(const struct table *table, struct call call);

// A row's cells. Not yet safe.
char *text_subject(const struct table *table, const struct row *row);
char *text_saving(const struct row *row);
char *text_change(const struct table *table, const struct row *row);
// The callers of the row's site, as notes below the grid's last row.
void text_add_stack(struct grid *grid, const struct table *table, const struct row *row);

// Those of the table's rows (const struct row), and a line that adds up the rest.
void text_print_rows(FILE *out, const struct table *table, const GPtrArray *rows);
void text_print_mappings(FILE *out, const struct table *table, const GPtrArray *rows);
// The first rows of a table by class, with the sizes that Objective-C programmers ask about.
void text_print_classes(FILE *out, const struct table *table, size_t count, bool numbered);
// The same for classes that were read from binaries.
void text_print_audit(FILE *out, const struct table *table, size_t count);
// What the rows do not say: caveats, other processes, wrappers, and what to do next.
void text_print_notes(FILE *out, const struct report *report);
// A whole sentence. Not yet safe.
char *text_note(const struct note *note);
void text_print_warnings(FILE *out, const struct table *table);
