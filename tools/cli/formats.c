#include "cli/formats.h"

#include "model/failure.h"
#include "report/output.h"

#include <unistd.h>

static const struct format formats[] = {
        {"text", ".txt", report_write_text, false},
        {"json", ".json", report_write_json, false},
        {"csv", ".csv", report_write_csv, false},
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
	return chosen < 0 ? NULL : &formats[chosen];
}

bool format_write(const struct format *format, const struct report *report,
                  const struct options *options, GError **error)
{
	g_autoptr(Output) output = output_open(options->output, 0666, error);
	if (!output)
		return false;
	if (format->binary && isatty(fileno(output->stream)))
		return fail(error, "%s is a binary format; write it to a file with -o",
		            format->name);
	return format->write(output->stream, report, error) && output_close(output, error);
}
