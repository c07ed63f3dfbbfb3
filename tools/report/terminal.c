#include "report/terminal.h"

#include "base/progress.h"
#include "report/safe_text.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_WIDTH 100
#define REDRAW_MICROSECONDS (G_USEC_PER_SEC / 10)

G_LOCK_DEFINE_STATIC(progress);
static gint64 next_redraw;
static bool progress_shown;
static int fixed_width;

void terminal_fix_width(int width)
{
	fixed_width = width;
}

int terminal_width(FILE *out)
{
	if (fixed_width)
		return fixed_width;
	const char *variable = g_getenv("COLUMNS");
	guint64 width = 0;
	if (variable && g_ascii_string_to_unsigned(variable, 10, 1, 10000, &width, NULL))
		return (int)width;
	struct winsize size = {0};
	// Text that is gathered in memory is bound for standard output.
	if (ioctl(fileno(out) < 0 ? STDOUT_FILENO : fileno(out), TIOCGWINSZ, &size) == 0 &&
	    size.ws_col)
		return size.ws_col;
	return DEFAULT_WIDTH;
}

static bool takes_escapes(FILE *out)
{
	return isatty(fileno(out)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool terminal_has_color(FILE *out)
{
	const char *no_color = g_getenv("NO_COLOR");
	return takes_escapes(out) && !(no_color && *no_color);
}

static void draw_progress(const char *task, size_t done, size_t total)
{
	gint64 now = g_get_monotonic_time();
	G_LOCK(progress);
	if (now >= next_redraw) {
		next_redraw = now + REDRAW_MICROSECONDS;
		progress_shown = true;
		g_autofree char *text = safe_text_fit(task, terminal_width(stderr) - 20);
		fprintf(stderr, "\r\033[Kheapslack: %s", text);
		if (total)
			fprintf(stderr, " %zu%%", done * 100 / total);
	}
	G_UNLOCK(progress);
}

void terminal_show_progress(void)
{
	next_redraw = g_get_monotonic_time() + G_USEC_PER_SEC;
	if (takes_escapes(stderr))
		progress_listen(draw_progress);
}

void terminal_clear_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
	progress_listen(NULL);
}

void terminal_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autofree char *safe = safe_text(message);
	terminal_clear_progress();
	fprintf(stderr, "heapslack: %s\n", safe);
}
