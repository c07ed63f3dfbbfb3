#include "report/grid.h"

#include "report/safe_text.h"
#include "report/terminal.h"

#define GAP 2
#define BELOW_INDENT 6
#define MIN_TEXT_WIDTH 8
// Text is rather shortened to this than made to push another column below the row.
#define READABLE_WIDTH 36

struct grid {
	const struct grid_column *columns;
	size_t count;
	int *widths; // 0 for a column that is not on the row's line
	GPtrArray *cells;
	GPtrArray *notes; // for each row, a GPtrArray of lines
};

static bool ends_item(const char *word)
{
	return g_str_has_suffix(word, ",") || g_str_equal(word, "|");
}

// A short item of a list is kept on one line.
static int unbroken_width(char *const *words, int room)
{
	int cells = -1;
	for (char *const *word = words; *word && cells <= MIN(room, READABLE_WIDTH); word++) {
		cells += 1 + safe_text_width(*word);
		if (!word[1] || ends_item(*word))
			return cells <= MIN(room, READABLE_WIDTH) ? cells : 0;
	}
	return 0;
}

void paragraph_print(FILE *out, int first_indent, int indent, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *safe = safe_text(text);
	g_auto(GStrv) words = g_strsplit(safe, " ", -1);
	int width = MAX(terminal_width(out), indent + MIN_TEXT_WIDTH);
	int used = fprintf(out, "%*s", first_indent, "");
	for (char **next = words; *next; next++) {
		g_autofree char *word = safe_text_fit(*next, width - indent);
		int cells = safe_text_width(word);
		int item = next > words && ends_item(next[-1])
		                   ? unbroken_width(next, width - indent)
		                   : 0;
		if (next > words && used + 1 + MAX(cells, item) > width)
			used = fprintf(out, "\n%*s", indent, "") - 1;
		else if (next > words)
			used += fprintf(out, " ");
		fputs(word, out);
		used += cells;
	}
	fputc('\n', out);
}

struct grid *grid_new(const struct grid_column *columns, size_t count)
{
	struct grid grid = {columns, count, g_new0(int, count),
	                    g_ptr_array_new_with_free_func(g_free),
	                    g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
	return g_memdup2(&grid, sizeof(grid));
}

void grid_take(struct grid *grid, char *text)
{
	size_t column = grid->cells->len % grid->count;
	char *safe = safe_text(text);
	g_free(text);
	if (!column)
		g_ptr_array_add(grid->notes, g_ptr_array_new_with_free_func(g_free));
	g_ptr_array_add(grid->cells, safe);
	if (*safe) {
		int cells =
		        MAX(safe_text_width(safe), safe_text_width(grid->columns[column].title));
		grid->widths[column] = MAX(grid->widths[column], cells);
	}
}

void grid_take_note(struct grid *grid, char *text)
{
	g_ptr_array_add(grid->notes->pdata[grid->notes->len - 1], text);
}

// Text that can spill is never shortened to stay on the line.
static int line_width(const struct grid *grid, int text_limit)
{
	int width = -GAP;
	for (size_t i = 0; i < grid->count; i++) {
		bool shortened = grid->columns[i].text && !grid->columns[i].spill;
		if (grid->widths[i])
			width += GAP +
			         (shortened ? MIN(grid->widths[i], text_limit) : grid->widths[i]);
	}
	return width;
}

static void fit(struct grid *grid, int width)
{
	while (line_width(grid, MIN(READABLE_WIDTH, width / 3)) > width) {
		int *spilled = NULL;
		for (size_t i = 0, highest = 0; i < grid->count; i++) {
			if (grid->widths[i] && (size_t)grid->columns[i].spill > highest) {
				highest = (size_t)grid->columns[i].spill;
				spilled = &grid->widths[i];
			}
		}
		if (!spilled)
			break;
		*spilled = 0;
	}
	int limit = width;
	while (limit > MIN_TEXT_WIDTH && line_width(grid, limit) > width)
		limit--;
	for (size_t i = 0; i < grid->count; i++)
		if (grid->columns[i].text && !grid->columns[i].spill)
			grid->widths[i] = MIN(grid->widths[i], limit);
}

static void shorten_column(struct grid *grid, size_t column, int cells)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	for (guint i = column; i < grid->cells->len; i += grid->count)
		g_ptr_array_add(texts, grid->cells->pdata[i]);
	safe_text_fit_apart(texts, cells);
	for (guint i = 0; i < texts->len; i++)
		grid->cells->pdata[column + i * grid->count] = texts->pdata[i];
}

static char *line_text(const struct grid *grid, char *const *cells)
{
	GString *line = g_string_new(NULL);
	for (size_t i = 0; i < grid->count; i++) {
		if (!grid->widths[i])
			continue;
		g_autofree char *cell =
		        safe_text_fit(cells ? cells[i] : grid->columns[i].title, grid->widths[i]);
		int padding = grid->widths[i] - safe_text_width(cell);
		int before = grid->columns[i].text ? 0 : padding;
		g_string_append_printf(line, "%*s%s%*s", before, "", cell, padding - before + GAP,
		                       "");
	}
	return g_strchomp(g_string_free(line, false));
}

static void print_row(const struct grid *grid, char *const *cells, const GPtrArray *notes,
                      FILE *out)
{
	g_autofree char *line = line_text(grid, cells);
	int room = terminal_width(out) - BELOW_INDENT;
	g_autoptr(GString) spilled = g_string_new(NULL);
	for (size_t i = 0; i < grid->count; i++) {
		if (grid->widths[i] || !*cells[i])
			continue;
		g_string_append(spilled, spilled->len ? " | " : "");
		g_autofree char *title = g_ascii_strdown(grid->columns[i].title, -1);
		if (!grid->columns[i].text)
			g_string_append_printf(spilled, "%s ", title);
		g_string_append(spilled, cells[i]);
	}
	bool beside =
	        spilled->len && safe_text_width(line) + GAP + 2 + safe_text_width(spilled->str) <=
	                                terminal_width(out);
	fprintf(out, beside ? "%s  | %s\n" : "%s\n", line, spilled->str);
	if (spilled->len && !beside)
		paragraph_print(out, BELOW_INDENT, BELOW_INDENT, "%s", spilled->str);
	for (guint i = 0; i < notes->len; i++) {
		g_autofree char *note = safe_text_fit(notes->pdata[i], MAX(room, MIN_TEXT_WIDTH));
		fprintf(out, "%*s%s\n", BELOW_INDENT, "", note);
	}
}

void grid_print(struct grid *grid, FILE *out)
{
	fit(grid, terminal_width(out));
	int below = MAX(terminal_width(out) - BELOW_INDENT, 0);
	for (size_t i = 0; i < grid->count; i++)
		if (grid->columns[i].text)
			shorten_column(grid, i, grid->widths[i] ?: 2 * READABLE_WIDTH + below);
	g_autofree char *titles = line_text(grid, NULL);
	fprintf(out, terminal_has_color(out) ? "\033[1m%s\033[0m\n" : "%s\n", titles);
	for (guint row = 0; row < grid->notes->len; row++) {
		char *const *cells = (char **)&grid->cells->pdata[row * grid->count];
		print_row(grid, cells, grid->notes->pdata[row], out);
	}
	g_ptr_array_unref(grid->cells);
	g_ptr_array_unref(grid->notes);
	g_free(grid->widths);
	g_free(grid);
}
