#include "tui/screen.h"

#include "analysis/grouping.h"
#include "analysis/ranking.h"
#include "analysis/timeline.h"
#include "base/number_text.h"
#include "report/row_label.h"
#include "report/safe_text.h"

#include <curses.h>

enum {
	LINE_TITLE,
	LINE_SPLIT,
	LINE_NOTICE,
	LINE_HEADINGS,
	LINE_BODY
};

enum {
	PAIR_SAVING = 1,
	PAIR_NOTICE
};

#define RANK_CELLS 5
#define NUMBER_CELLS 9
#define CELLS_PER_STRETCH 7
#define MOST_FIELDS 14

#define IN(grouping) (1U << (grouping))
#define IN_CODE (IN(BY_SITE) | IN(BY_STACK))
#define IN_TYPES (IN(BY_TYPE) | IN(BY_CLASS))

// A narrow terminal drops the columns of least need first. Text shares what is left, by stretch.
static const struct choice {
	const char *key; // NULL for the column that names the rows
	unsigned groupings;
	int need;
	int stretch;
} choices[] = {
        {"saving_bytes", ~IN(BY_MAPPING), 7, 0},
        {"footprint_bytes", ~0U, 9, 0},
        {"growth_bytes", ~0U, 8, 0},
        {"keeps_growing", ~0U, 4, 0},
        {"blocks", ~0U, 8, 0},
        {"requested_bytes", IN(BY_MAPPING), 7, 0},
        {"slack_bytes", ~IN(BY_MAPPING), 5, 0},
        {"slack16_bytes", ~IN(BY_MAPPING), 3, 0},
        {"padding_bytes", ~0U, 2, 0},
        {"short_lived_blocks", ~0U, 4, 0},
        {"instance_size", IN_TYPES, 4, 0},
        {"min_requested", IN(BY_SIZE), 10, 0},
        {"type", IN_CODE, 4, 2},
        {"type", IN_TYPES, 10, 3},
        {"function", IN_CODE, 10, 4},
        {NULL, ~(IN_CODE | IN_TYPES | IN(BY_SIZE)), 10, 1},
        {"advice", ~IN(BY_MAPPING), 1, 3},
};

struct field {
	const struct column *column;
	int cells;
	int stretch;
};

static bool shows_growth(const struct table *table)
{
	const struct sort_key *key = table->query.sort;
	return timeline_has_growth(table->timeline) || (key && g_str_equal(key->name, "growth"));
}

static bool has_content(const struct choice *choice, const struct table *table)
{
	if (!choice->key)
		return choice->groupings & IN(table->query.by);
	if (g_str_equal(choice->key, "short_lived_blocks"))
		return table->query.view == VIEW_TOTAL;
	if (g_str_equal(choice->key, "growth_bytes") || g_str_equal(choice->key, "keeps_growing"))
		return shows_growth(table);
	bool needs_types = g_str_equal(choice->key, "padding_bytes") ||
	                   (g_str_equal(choice->key, "type") && choice->groupings == IN_CODE);
	return choice->groupings & IN(table->query.by) &&
	       (!needs_types || table->totals.typed_bytes);
}

// Returns the cells that are left.
static int fields_needing(const struct table *table, int need, struct field *fields)
{
	int spare = COLS - RANK_CELLS;
	for (const struct choice *choice = choices; choice < choices + G_N_ELEMENTS(choices);
	     choice++) {
		if (choice->need < need || !has_content(choice, table))
			continue;
		const struct column *column = choice->key && !g_str_equal(choice->key, "function")
		                                      ? column_named(choice->key)
		                                      : row_subject_column(table);
		int cells = choice->stretch ? choice->stretch * CELLS_PER_STRETCH
		                            : MAX(NUMBER_CELLS + 2 * (column->kind == COLUMN_COUNT),
		                                  (int)strlen(column->title));
		*fields++ = (struct field){column, cells, choice->stretch};
		spare -= cells + 1 + (choice->stretch > 0);
	}
	*fields = (struct field){0};
	return spare;
}

// The list ends with a field that has no column.
static void choose_fields(const struct table *table, struct field fields[MOST_FIELDS])
{
	int spare = -1;
	for (int need = 1; spare < 0 && need <= 9; need++)
		spare = fields_needing(table, need, fields);
	int stretch = 0;
	for (struct field *field = fields; field->column; field++)
		stretch += field->stretch;
	for (struct field *field = fields; field->column && stretch; field++)
		field->cells = MAX(field->cells + spare * field->stretch / stretch, 1);
}

const struct column *screen_next_column(const struct listing *listing, int direction)
{
	struct field fields[MOST_FIELDS];
	choose_fields(listing->table, fields);
	int count = 0;
	while (fields[count].column)
		count++;
	int current = 0;
	while (current < count && fields[current].column != listing->sort)
		current++;
	return fields[(current + direction + count + 1) % (count + 1)].column;
}

int screen_body_height(void)
{
	return MAX(LINES - LINE_BODY - 1, 1);
}

void screen_start(bool color)
{
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	set_escdelay(50);
	if (color && start_color() == OK && use_default_colors() == OK) {
		init_pair(PAIR_SAVING, COLOR_GREEN, -1);
		init_pair(PAIR_NOTICE, COLOR_YELLOW, -1);
	}
}

// Safe text, cut at the right edge.
static void put(int line, int column, attr_t style, const char *text)
{
	glong characters = g_utf8_strlen(text, -1);
	g_autofree char *visible =
	        g_utf8_substring(text, 0, MIN(characters, MAX(COLS - column, 0)));
	while (*visible && safe_text_width(visible) > COLS - column)
		*g_utf8_prev_char(visible + strlen(visible)) = '\0';
	attrset(style);
	mvaddstr(line, column, visible);
}

static void put_bar(int line, attr_t style, const char *text)
{
	mvhline(line, 0, ' ' | style, COLS);
	put(line, 0, style, text);
}

// Returns the column after it.
static int put_field(int line, int column, attr_t style, const struct field *field,
                     const char *text)
{
	g_autofree char *fitted = safe_text_fit(text, field->cells);
	int indent = field->stretch ? 1 : field->cells - safe_text_width(fitted);
	put(line, column + 1 + indent, style, fitted);
	return column + 1 + field->cells + (field->stretch > 0);
}

static void draw_headings(const struct listing *listing, const struct field *fields)
{
	put_bar(LINE_HEADINGS, A_UNDERLINE,
	        listing->sort       ? "    #"
	        : listing->reversed ? "   ^#"
	                            : "   v#");
	int column = RANK_CELLS;
	for (const struct field *field = fields; field->column; field++) {
		bool sorted = field->column == listing->sort;
		g_autofree char *title = g_ascii_strup(field->column->title, -1);
		int next = put_field(LINE_HEADINGS, column, A_UNDERLINE | (sorted ? A_BOLD : 0),
		                     field, title);
		bool rising = listing->reversed != (field->column->kind == COLUMN_TEXT);
		if (sorted)
			put(LINE_HEADINGS,
			    field->stretch ? column + 1 : next - (int)strlen(title) - 1,
			    A_UNDERLINE | A_BOLD, rising ? "^" : "v");
		column = next;
	}
}

static attr_t row_style(const struct listing *listing, const struct row *row)
{
	return row == listing_selection(listing) ? A_REVERSE : A_NORMAL;
}

// Returns the column after it.
static int draw_column(const struct listing *listing, const struct row *const *rows, int count,
                       const struct field *field, int column)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; i < count; i++)
		g_ptr_array_add(texts, row_label(listing->table, field->column, rows[i]));
	safe_text_fit_apart(texts, field->cells);
	int next = column;
	for (int i = 0; i < count; i++) {
		attr_t style = row_style(listing, rows[i]);
		bool saves = !style && rows[i]->advice.saving_bytes &&
		             field->column == column_named("saving_bytes");
		next = put_field(LINE_BODY + i, column, saves ? COLOR_PAIR(PAIR_SAVING) : style,
		                 field, texts->pdata[i]);
	}
	return next;
}

static void draw_body(const struct listing *listing, const struct row *const *rows, int count,
                      const struct field *fields)
{
	for (int i = 0; i < count; i++) {
		g_autofree char *rank = g_strdup_printf(
		        "%*td", RANK_CELLS, rows[i] - (struct row *)listing->table->rows->data + 1);
		put_bar(LINE_BODY + i, row_style(listing, rows[i]), rank);
	}
	int column = RANK_CELLS;
	for (const struct field *field = fields; field->column; field++)
		column = draw_column(listing, rows, count, field, column);
}

static void draw_rows(struct screen *screen)
{
	const struct listing *listing = screen->listing;
	struct field fields[MOST_FIELDS];
	choose_fields(listing->table, fields);
	draw_headings(listing, fields);
	int height = screen_body_height();
	screen->top = MIN(screen->top, MAX((int)listing->rows->len - height, 0));
	screen->top = CLAMP(screen->top, listing->selected - height + 1, listing->selected);
	if (listing->rows->len)
		draw_body(listing, (const struct row *const *)listing->rows->pdata + screen->top,
		          MIN(height, (int)listing->rows->len - screen->top), fields);
	else
		put(LINE_BODY, 2, A_NORMAL,
		    listing->search->len ? "No row matches." : "No blocks.");
}

static void draw_pager(struct pager *pager)
{
	int height = screen_body_height() + 1;
	int count = (int)g_strv_length(pager->lines);
	pager->top = CLAMP(pager->top, 0, MAX(count - height, 0));
	pager->left = MAX(pager->left, 0);
	for (int i = 0; i < height && pager->top + i < count; i++) {
		const char *line = pager->lines[pager->top + i];
		if (g_utf8_strlen(line, -1) > pager->left)
			put(LINE_HEADINGS + i, 0, A_NORMAL,
			    g_utf8_offset_to_pointer(line, pager->left));
	}
}

static void draw_header(const struct screen *screen)
{
	const struct table *table = screen->listing->table;
	char *const *lines = screen->listing->headline;
	g_autofree char *headline = safe_text(lines[0]);
	g_autofree char *state = safe_text_fit(screen->state, COLS / 3);
	g_autoptr(GString) title = g_string_new(NULL);
	uint64_t rss_bytes = table->timeline && table->timeline->process->was_running &&
	                                     table->processes->len == 1
	                             ? timeline_last_rss_bytes(table->timeline)
	                             : 0;
	g_autofree char *rss = bytes_text((int64_t)rss_bytes);
	g_string_printf(title, "[%s] %s", state, headline);
	if (rss_bytes)
		g_string_printf(title, "[%s] RSS %s | %s", state, rss, headline);
	put_bar(LINE_TITLE, A_REVERSE | A_BOLD, title->str);
	put(LINE_SPLIT, 0, A_NORMAL, lines[1] ?: "");
	bool doubtful = !table->complete || !table->measured;
	const char *notice = screen->notice
	                             ?: doubtful && table_warning(table, 0)
	                                ? table_warning(table, 0)->text
	                                : NULL;
	g_autofree char *third = safe_text(notice ?: lines[1] ? lines[2] : NULL);
	put(LINE_NOTICE, 0, notice ? COLOR_PAIR(PAIR_NOTICE) : A_NORMAL, third);
}

static void draw_keys(const struct screen *screen)
{
	const struct listing *listing = screen->listing;
	g_autofree char *search = safe_text(listing->search->str);
	g_autoptr(GString) keys = g_string_new(NULL);
	if (screen->pager.lines) {
		g_string_printf(keys, "Esc back  arrows scroll");
	} else if (screen->searching) {
		g_string_printf(keys, "/%s_  (%u found)  Enter keep  Esc clear", search,
		                listing->rows->len);
	} else {
		g_string_printf(keys, "%u row%s by %s", listing->rows->len,
		                listing->rows->len == 1 ? "" : "s",
		                groupings[listing->table->query.by].name);
		if (*search)
			g_string_append_printf(keys, " with '%s'", search);
		g_string_append(keys,
		                " | ? help  q quit  Enter open  / search  < > sort  b by  v view");
	}
	put_bar(LINES - 1, A_REVERSE, keys->str);
}

void screen_draw(struct screen *screen)
{
	erase();
	draw_header(screen);
	if (screen->pager.lines)
		draw_pager(&screen->pager);
	else
		draw_rows(screen);
	draw_keys(screen);
	refresh();
}
