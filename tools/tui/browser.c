#include "tui/browser.h"

#include "advice/advised_table.h"
#include "base/failure.h"
#include "common/allocator_model.h"
#include "report/safe_text.h"
#include "report/show_text.h"
#include "report/terminal.h"
#include "report/text.h"
#include "tui/screen.h"

#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

#define POLL_MILLISECONDS 100
#define SIDEWAYS_CELLS 16
#define ESCAPE 27
#define DELETE 127

static const char help[] =
        "Up Down j k   move; also PgUp, PgDn, Home and End\n"
        "Enter         open the row: advice, layout, sizes and stacks\n"
        "/             search names, types, files and modules; Esc clears\n"
        "< > or arrows sort by the previous or next column\n"
        "r             reverse the order\n"
        "b             group by site, type, class, size, module or stack\n"
        "v             blocks at the peak, live at the end (or now), or in total\n"
        "a             as measured, or under each allocator model\n"
        "p             pause the display; the process is never stopped\n"
        "q             quit\n";

struct browser {
	struct profile *profile;
	const char *capture;
	struct query query;
	struct feed *feed;
	struct listing listing;
	struct screen screen;
	bool paused;
	GError *error; // of the latest attempt to build a table
};

// The last table stays when the new one cannot be built.
static bool rebuild(struct browser *browser, const struct profile *profile, struct query query)
{
	g_clear_error(&browser->error);
	struct table *table = advised_table_build(profile, &query, &browser->error);
	if (!table)
		return false;
	browser->query = query;
	listing_set_table(&browser->listing, table);
	return true;
}

static void take_snapshot(struct browser *browser)
{
	g_autoptr(Profile) profile = feed_poll(browser->feed);
	if (profile && rebuild(browser, profile, browser->query)) {
		struct profile *last = browser->profile;
		browser->profile = profile;
		profile = last;
	}
}

static void open_pager(struct browser *browser, const char *text)
{
	browser->screen.pager = (struct pager){.lines = g_strsplit(text, "\n", -1)};
}

static void open_help(struct browser *browser)
{
	g_autoptr(GString) text = g_string_new(help);
	const GArray *notes = browser->listing.table->notes;
	for (uint32_t i = 0; i < notes->len; i++) {
		g_autofree char *note = text_note(&g_array_index(notes, struct note, i));
		g_autofree char *safe = safe_text(note);
		g_string_append_printf(text, "\n%s", safe);
	}
	open_pager(browser, text->str);
}

static void open_row(struct browser *browser)
{
	const struct row *row = listing_selection(&browser->listing);
	if (!row)
		return;
	char *text = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);
	show_print_row(stream, browser->listing.table, row);
	fclose(stream);
	open_pager(browser, text);
	free(text);
}

// The lines that a key moves by; 0 for other keys.
static int movement(int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -screen_body_height();
	case KEY_NPAGE:
	case ' ':
		return screen_body_height();
	case KEY_HOME:
	case 'g':
		return INT_MIN / 2;
	case KEY_END:
	case 'G':
		return INT_MAX / 2;
	default:
		return 0;
	}
}

static void press_in_pager(struct pager *pager, int key)
{
	pager->top += movement(key);
	pager->left += SIDEWAYS_CELLS * ((key == KEY_RIGHT) - (key == KEY_LEFT));
	if (key == ESCAPE || key == 'q' || key == '\n' || key == KEY_BACKSPACE)
		g_strfreev(g_steal_pointer(&pager->lines));
}

static void press_in_search(struct browser *browser, int key)
{
	GString *search = browser->listing.search;
	browser->screen.searching = key != '\n' && key != ESCAPE;
	if (key == ESCAPE) {
		g_string_truncate(search, 0);
	} else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		const char *last = g_utf8_find_prev_char(search->str, search->str + search->len);
		g_string_truncate(search, last ? last - search->str : 0);
	} else if (key >= ' ' && key <= UCHAR_MAX) {
		g_string_append_c(search, (char)key);
	} else {
		listing_move(&browser->listing, movement(key));
		return;
	}
	listing_update(&browser->listing);
}

static void press_for_query(struct browser *browser, int key)
{
	struct query query = browser->query;
	if (key == 'b') {
		query.by = (query.by + 1) % GROUPING_COUNT;
		browser->listing.sort = NULL;
	} else if (key == 'v') {
		query.view = (query.view + 1) % VIEW_COUNT;
	} else {
		query.model = query.model ? query.model + 1 : allocator_models;
		if (query.model == allocator_models + ALLOCATOR_MODEL_COUNT)
			query.model = NULL;
	}
	rebuild(browser, browser->profile, query);
}

static void press_in_listing(struct browser *browser, int key)
{
	struct listing *listing = &browser->listing;
	int sideways = (key == '>' || key == KEY_RIGHT) - (key == '<' || key == KEY_LEFT);
	if (sideways || key == 'r') {
		listing->sort = screen_next_column(listing, sideways);
		listing->reversed = !sideways && !listing->reversed;
		listing_update(listing);
	} else if (key == 'b' || key == 'v' || key == 'a') {
		press_for_query(browser, key);
	} else if (key == '/' || key == ESCAPE) {
		press_in_search(browser, ESCAPE);
		browser->screen.searching = key == '/';
	} else if (key == '\n' || key == KEY_ENTER) {
		open_row(browser);
	} else if (key == '?' || key == 'h') {
		open_help(browser);
	} else if (key == 'p') {
		browser->paused = !browser->paused;
	} else {
		listing_move(listing, movement(key));
	}
}

static void draw(struct browser *browser)
{
	struct screen *screen = &browser->screen;
	screen->notice = browser->error ? browser->error->message : NULL;
	screen->state = browser->capture;
	if (browser->feed) {
		screen->state = browser->paused || screen->pager.lines ? "paused" : "live";
		if (feed_has_ended(browser->feed))
			screen->state = "ended";
		if (!screen->notice)
			screen->notice = feed_fault(browser->feed);
	}
	screen_draw(screen);
}

static void interact(struct browser *browser)
{
	struct screen *screen = &browser->screen;
	while (isatty(STDIN_FILENO)) {
		draw(browser);
		bool watching = browser->feed && !feed_has_ended(browser->feed) &&
		                !browser->paused && !screen->pager.lines;
		timeout(watching ? POLL_MILLISECONDS : -1);
		int key = getch();
		if (key == ERR && watching)
			take_snapshot(browser);
		else if (screen->pager.lines)
			press_in_pager(&screen->pager, key);
		else if (screen->searching)
			press_in_search(browser, key);
		else if (key == 'q')
			return;
		else
			press_in_listing(browser, key);
	}
}

static bool run_on_terminal(struct browser *browser, GError **error)
{
	terminal_clear_progress();
	// The terminal's own size counts, so that it can be resized whatever COLUMNS says.
	g_unsetenv("COLUMNS");
	g_unsetenv("LINES");
	SCREEN *terminal = newterm(NULL, stdout, stdin);
	if (!terminal || !tigetstr("cup")) {
		endwin();
		return fail(error,
		            "top cannot draw on this terminal; set TERM, or use heapslack report");
	}
	screen_start(terminal_has_color(stdout));
	interact(browser);
	endwin();
	delscreen(terminal);
	return true;
}

bool browser_run(struct profile *profile, const char *capture, struct query query,
                 struct feed *feed, GError **error)
{
	struct browser browser = {
	        .profile = profile, .capture = capture, .feed = feed, .listing = listing_new()};
	browser.screen.listing = &browser.listing;
	bool shown = rebuild(&browser, profile, query);
	if (shown)
		shown = run_on_terminal(&browser, error);
	else
		g_propagate_error(error, g_steal_pointer(&browser.error));
	g_clear_error(&browser.error);
	g_strfreev(browser.screen.pager.lines);
	listing_clear(&browser.listing);
	profile_free(browser.profile);
	return shown;
}
