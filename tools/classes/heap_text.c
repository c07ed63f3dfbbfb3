#include "classes/heap_text.h"

#include "base/failure.h"
#include "common/size_parse.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MAX_TEXT_BYTES (64 << 20)
#define MAX_TOTAL_BYTES (UINT64_C(1) << 44)
// The figures and a class's name come first; C++ names go on for long.
#define MAX_MATCHED_BYTES 4096

// What a terminal, a mail or a Markdown quote puts around a line.
#define MARGIN "^(?:[\\s>`\"]|\\x1b\\[[\\d;]*+m|\\xef\\xbb\\xbf)*+"
#define COUNT "(\\d{1,3}(?:,\\d{3})++|\\d++)"
#define SIZE "(\\d[\\d,.]*+)(?:([KMG])i?B?)?"
// Other lines describe what objects point to, as in "CFString (Storage)  C  CoreFoundation". Only a
// gap tells an empty TYPE from a name with a space in it.
#define CLASS \
	"(?:NSKVONotifying_)?([^\\s\\[\\x1b]++)(?:\\[[\\d.]++[KMG]?B?\\])?" \
	"(?:\\s++(?i:(objc|swift))\\b\\s*+|(?:\\t|\\s\\s)\\s*+(?!(?:C|C\\+\\+|CFType|malloc)(?:" \
	"\\s|$))" \
	"(?=\\S*+$)|(?=\\x1b|$))([^\\x1b`\"\\\\]*+)"

enum {
	ROW_BLOCKS = 1,
	ROW_BYTES,
	ROW_BYTES_UNIT,
	ROW_AVERAGE,
	ROW_AVERAGE_UNIT,
	ROW_CLASS,
	ROW_TYPE,
	ROW_BINARY,
	TITLE_ALL_ZONES = 1,
	TITLE_BLOCKS,
};

struct parser {
	struct heap_text *text;
	GRegex *row, *title, *heading, *figures;
	bool in_table;
	bool has_all_zones;
	struct heap_text *table; // the text, or zones
	struct heap_text zones;
	uint64_t total_bytes;
};

static GRegex *pattern_new(const char *pattern)
{
	return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

static const char *captured(struct parser *parser, const GMatchInfo *match, int group)
{
	g_autofree char *text = g_match_info_fetch(match, group);
	return text ? g_string_chunk_insert_const(parser->text->strings, g_strchomp(text)) : "";
}

// The unit is a letter, a power of 1024, in the next group.
static bool read_amount(const GMatchInfo *match, int group, bool has_unit, uint64_t *amount)
{
	g_autofree char *digits = g_match_info_fetch(match, group);
	g_autofree char *unit = has_unit ? g_match_info_fetch(match, group + 1) : NULL;
	g_autofree char *text = g_strconcat(digits, unit, NULL);
	return !size_parse(text, amount) && *amount <= MAX_TOTAL_BYTES;
}

static bool read_row(struct parser *parser, const GMatchInfo *match, GError **error)
{
	const char *name = captured(parser, match, ROW_CLASS);
	struct heap_line line = {
	        .class_name = *name ? name : NULL,
	        .binary = captured(parser, match, ROW_BINARY),
	        .is_swift = g_ascii_strcasecmp(captured(parser, match, ROW_TYPE), "swift") == 0,
	};
	if (!read_amount(match, ROW_BLOCKS, false, &line.blocks) ||
	    !read_amount(match, ROW_BYTES, true, &line.bytes))
		return fail(error, "its COUNT or BYTES is not a number that heap prints");
	line.bytes_by_average = line.bytes;
	if (*captured(parser, match, ROW_BYTES_UNIT) &&
	    !*captured(parser, match, ROW_AVERAGE_UNIT)) {
		double average = g_ascii_strtod(captured(parser, match, ROW_AVERAGE), NULL);
		double bytes = round(average * (double)line.blocks);
		// It is off by more than the unit only if the average has separators.
		if (bytes >= (double)line.bytes / 2 && bytes <= (double)MAX(line.bytes, 512) * 2)
			line.bytes_by_average = (uint64_t)bytes;
	}
	line.bytes = line.bytes ?: line.bytes_by_average;
	parser->total_bytes += line.bytes + line.blocks;
	if (parser->total_bytes > MAX_TOTAL_BYTES)
		return fail(error, "the table adds up to more than 16 TiB");
	if (line.blocks)
		g_array_append_val(parser->table->lines, line);
	return true;
}

static bool read_title(struct parser *parser, const GMatchInfo *match, GError **error)
{
	bool is_all = *captured(parser, match, TITLE_ALL_ZONES);
	if (is_all && parser->has_all_zones)
		return fail(error, "a second run of heap begins here; keep one in the file");
	uint64_t blocks = 0;
	parser->has_all_zones |= is_all;
	parser->in_table = false;
	parser->table = is_all ? parser->text : &parser->zones;
	if (read_amount(match, TITLE_BLOCKS, false, &blocks))
		parser->table->stated_blocks += blocks;
	return true;
}

static bool read_line(struct parser *parser, const char *line, GError **error)
{
	g_autoptr(GMatchInfo) row = NULL;
	g_autoptr(GMatchInfo) title = NULL;
	if (g_regex_match(parser->row, line, 0, &row))
		return read_row(parser, row, error);
	if (g_regex_match(parser->title, line, 0, &title))
		return read_title(parser, title, error);
	parser->in_table |= g_regex_match(parser->heading, line, 0, NULL);
	return !parser->in_table || !g_regex_match(parser->figures, line, 0, NULL) ||
	       fail(error,
	            "it lacks one of COUNT, BYTES, AVG and CLASS_NAME; save the table again, "
	            "with heap PID > FILE");
}

static bool read_lines(struct parser *parser, const char *text, GError **error)
{
	for (unsigned number = 1; *text; number++) {
		size_t length = strcspn(text, "\r\n");
		g_autofree char *start = g_strndup(text, MIN(length, MAX_MATCHED_BYTES));
		g_autofree char *valid = g_utf8_make_valid(start, -1);
		// A web page gives no-break spaces.
		g_autofree char *line = g_utf8_normalize(valid, -1, G_NORMALIZE_NFKC);
		if (length && !read_line(parser, g_strchomp(line), error)) {
			g_prefix_error(error, "line %u: ", number);
			return false;
		}
		text += length + (text[length] == '\r');
		text += *text == '\n';
	}
	return true;
}

static char *decode(const char *bytes, size_t size)
{
	bool is_wide = size >= 2 &&
	               (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
	if (is_wide)
		return g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL);
	// A terminal's log may hold zero bytes, which must not end the table.
	GString *text = g_string_sized_new(size);
	for (size_t i = 0; i < size; i++)
		if (bytes[i])
			g_string_append_c(text, bytes[i]);
	return g_string_free(text, FALSE);
}

struct heap_text *heap_text_parse(const char *bytes, size_t size, GError **error)
{
	g_autoptr(HeapText) text = g_new0(struct heap_text, 1);
	text->strings = g_string_chunk_new(4096);
	text->lines = g_array_new(FALSE, FALSE, sizeof(struct heap_line));
	g_autoptr(GArray) zone_lines = g_array_copy(text->lines);
	g_autoptr(GRegex) row =
	        pattern_new(MARGIN COUNT "\\s++" SIZE "\\s++" SIZE "\\s++(?:" CLASS "|\\S)");
	g_autoptr(GRegex) title = pattern_new(MARGIN "(?i)(?:(all zones)|zone\\s.*?):\\s++" COUNT
	                                             "\\s++nodes\\s++\\(");
	g_autoptr(GRegex) heading = pattern_new(MARGIN "(?i)count\\s++bytes\\s++avg\\b");
	g_autoptr(GRegex) figures = pattern_new(MARGIN "-?\\d[\\d,.']*+(?:\\s++-?\\d|$)");
	struct parser parser = {text, row, title, heading, figures, .zones.lines = zone_lines};
	parser.table = &parser.zones;
	g_autofree char *decoded = decode(bytes, size);
	if (!read_lines(&parser, decoded ?: "", error))
		return NULL;
	// Older versions print a table for each zone. One for all zones repeats them.
	if (!text->lines->len) {
		g_array_append_vals(text->lines, zone_lines->data, zone_lines->len);
		text->stated_blocks = parser.zones.stated_blocks;
	}
	if (text->lines->len)
		return g_steal_pointer(&text);
	fail(error, "it has no table of COUNT, BYTES, AVG and CLASS_NAME; save one with heap PID > "
	            "FILE");
	return NULL;
}

struct heap_text *heap_text_load(const char *path, GError **error)
{
	FILE *file = fopen(g_str_equal(path, "-") ? "/dev/stdin" : path, "re");
	g_autofree char *bytes = g_malloc(MAX_TEXT_BYTES + 1);
	size_t size = file ? fread(bytes, 1, MAX_TEXT_BYTES + 1, file) : 0;
	struct heap_text *text = NULL;
	if (!file || ferror(file))
		fail(error, "%s", g_strerror(errno));
	else if (size > MAX_TEXT_BYTES)
		fail(error, "it is larger than 64 MiB; save the table alone, without -addresses");
	else
		text = heap_text_parse(bytes, size, error);
	if (file)
		(void)fclose(file);
	g_prefix_error(error, "%s: ", path);
	return text;
}

void heap_text_free(struct heap_text *text)
{
	g_string_chunk_free(text->strings);
	g_array_unref(text->lines);
	g_free(text);
}
