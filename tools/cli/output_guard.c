#include "cli/output_guard.h"

#include "base/failure.h"
#include "capture/capture.h"
#include "report/output.h"

#include <sys/stat.h>

#define REPORT_NAME "\\.(x?html?|json|csv|tsv|txt|text|md|log|xml|svg|pdf|folded|pb|pprof|gz)$"
#define SOURCE_NAME \
	"\\.([ch](c|h|pp|xx|\\+\\+)?|mm?|s|asm|inc|inl|[it]pp|tcc|cppm|cu|l|y|rs|go|zig|swift|" \
	"java|py|rb|pl|php|lua|[jt]s|sh|bash|sql|md|mk|cmake|am|ac|in|toml|ya?ml)$|" \
	"(^|/)((gnu)?makefile|dockerfile|cmakelists\\.txt|meson\\.build)$"
#define PROGRAM_NAME "\\.(o|a|so(\\.\\d+)*)$"

static bool is_named(const char *path, const char *pattern)
{
	return g_regex_match_simple(pattern, path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

// A link is replaced and not followed, so nothing that it leads to is lost.
static bool holds_data(const char *path, struct stat *status)
{
	return lstat(path, status) == 0 && S_ISREG(status->st_mode) && status->st_size > 0;
}

static bool fail_to_replace(const char *path, const char *what, GError **error)
{
	return fail(error, "%s is %s, and stays as it is; give -o another name, or remove it first",
	            path, what);
}

bool output_guard_capture(const char *path, GError **error)
{
	if (!output_check(path, error))
		return false;
	struct stat status;
	if (holds_data(path, &status) && capture_kind_of(path) == CAPTURE_NONE)
		return fail_to_replace(path, "not a capture", error);
	if (is_named(path, REPORT_NAME))
		return fail(error,
		            "-o names a capture here, not a report: write NAME.slack, and then "
		            "heapslack report NAME.slack -o %s",
		            path);
	return !is_named(path, SOURCE_NAME) ||
	       fail(error, "%s is the name of a source file; call the capture NAME.slack", path);
}

bool output_guard_report(const char *path, GError **error)
{
	if (!path || g_str_equal(path, "-"))
		return true;
	if (is_named(path, "\\.slack$"))
		return fail(error,
		            "%s is the name of a capture, and -o names a report here; give it "
		            "another, such as report.txt or report.html",
		            path);
	struct stat status;
	if (!holds_data(path, &status))
		return true;
	if (capture_kind_of(path) != CAPTURE_NONE)
		return fail_to_replace(path, "a capture", error);
	if (is_named(path, SOURCE_NAME))
		return fail_to_replace(path, "a source file", error);
	// Some file systems show every file as executable.
	bool executable = (status.st_mode & S_IXUSR) && !is_named(path, REPORT_NAME);
	return !(executable || is_named(path, PROGRAM_NAME)) ||
	       fail_to_replace(path, "a program", error);
}
