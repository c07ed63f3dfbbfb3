#include "cli/formats.h"

#include "base/failure.h"
#include "cli/output_guard.h"
#include "report/output.h"
#include "report/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

static const struct format formats[] = {
        {"text", ".txt", report_write_text, false},
        {"json", ".json", report_write_json, false},
        {"csv", ".csv", report_write_csv, false},
        {"html", ".html", report_write_html, false},
        {"pprof", ".pb.gz", report_write_pprof, true},
        {"folded", ".folded", report_write_folded, false},
};

const struct format *format_choose(const struct options *options, GError **error)
{
	const char *names[G_N_ELEMENTS(formats) + 1] = {0};
	int chosen = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		names[i] = formats[i].name;
		if (options->output && g_str_has_suffix(options->output, formats[i].extension))
			chosen = (int)i;
	}
	if (options->format)
		chosen = options_choice("--format", options->format, names, error);
	if (chosen >= 0 && options->weight && formats[chosen].write != report_write_folded) {
		fail(error, "--weight goes with --format folded");
		return NULL;
	}
	return chosen >= 0 && output_guard_report(options->output, error) ? &formats[chosen] : NULL;
}

bool is_same_file(const char *left_path, const char *right_path)
{
	struct stat left;
	struct stat right;
	return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 &&
	       left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

bool format_write(const struct format *format, const struct report *report,
                  const struct options *options, GError **error)
{
	for (int i = 0; options->output && i < options->argument_count; i++)
		if (is_same_file(options->output, options->arguments[i]))
			return fail(error, "%s is the capture itself; give -o another name",
			            options->output);
	g_autoptr(Output) output = output_open(options->output, 0666, error);
	if (!output)
		return false;
	if (format->binary && isatty(fileno(output->stream)))
		return fail(error, "%s is a binary format; write it to a file with -o",
		            format->name);
	if (!format->write(output->stream, report, error) || !output_close(output, error))
		return false;
	// CSV has no place for notes, and the others are not read before they are passed on.
	if (format->write == report_write_csv)
		for (guint i = 0; i < report->table->notes->len; i++)
			terminal_say("%s",
			             g_array_index(report->table->notes, struct note, i).text);
	else if (!g_str_equal(format->name, "text") && !g_str_equal(format->name, "json"))
		for (size_t i = 0; table_warning(report->table, i); i++)
			terminal_say("%s", table_warning(report->table, i)->text);
	return true;
}
