// Compares the layout of every struct and union in a real debug build with pahole's.
#include "types/type_layout.h"
#include "types/type_search.h"

#define PROGRAM "/usr/bin/python3-dbg"
#define LEAST_TYPE_COUNT 400

// A layout reads "name size: offset+size offset+size ...", in bits.
static void add_member(GString *members, uint64_t offset_bits, uint64_t size_bits)
{
	g_string_append_printf(members, " %" G_GUINT64_FORMAT "+%" G_GUINT64_FORMAT, offset_bits,
	                       size_bits);
}

static GHashTable *read_own_layouts(void)
{
	GHashTable *descriptions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(Profile) profile = profile_new();
	struct module module = {.path = PROGRAM, .name = "python"};
	struct elf_file *file = elf_file_open(PROGRAM, NULL);
	g_assert_nonnull(file);
	module.build_id = file->build_id;
	struct locate_options options = {0};
	struct binary *binary = binary_new(&module, UINT64_MAX, &options);
	binary_open(binary);
	struct type_reader *reader = type_reader_new(binary);
	struct type_layouts *layouts = type_layouts_new(profile);
	GPtrArray *records = type_search_records(reader);
	for (guint i = 0; i < records->len; i++) {
		const struct type *type = type_layout(layouts, records->pdata[i]);
		GString *text = g_string_new(type->name);
		// pahole prints no size for a union.
		g_string_append_printf(text, " %" G_GUINT64_FORMAT ":",
		                       type->kind == TYPE_UNION ? 0 : type->size);
		for (guint k = 0; k < type->members->len; k++) {
			const struct member *member =
			        &g_array_index(type->members, struct member, k);
			add_member(text, member->offset_bits, member->size_bits);
		}
		g_hash_table_add(descriptions, g_string_free(text, FALSE));
	}
	type_layouts_free(layouts);
	type_reader_free(reader);
	binary_free(binary);
	elf_file_close(file);
	return descriptions;
}

static uint64_t number_in(const GMatchInfo *match, const char *group)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);
	return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static char *describe_pahole_type(const char *name, const char *body)
{
	g_autoptr(GRegex) member =
	        g_regex_new("^\t[^\t/].*?(:(?<bits>\\d+))?; +/\\* +(?<offset>\\d+)(: "
	                    "?(?<bit>\\d+))? +(?<size>\\d+) \\*/$",
	                    G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	const char *size = strstr(body, "\n\t/* size: ");
	GString *text = g_string_new(name);
	g_string_append_printf(text, " %" G_GUINT64_FORMAT ":",
	                       size ? g_ascii_strtoull(strchr(size, ':') + 1, NULL, 10) : 0);
	for (g_regex_match(member, body, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		uint64_t bits = number_in(match, "bits");
		add_member(text, 8 * number_in(match, "offset") + number_in(match, "bit"),
		           bits ? bits : 8 * number_in(match, "size"));
	}
	return g_string_free(text, FALSE);
}

static void test_every_type_agrees(void)
{
	g_autofree char *output = NULL;
	g_autofree char *warnings = NULL;
	g_assert_true(g_spawn_command_line_sync("pahole --anon_include " PROGRAM, &output,
	                                        &warnings, NULL, NULL));
	g_autoptr(GHashTable) own = read_own_layouts();
	g_autoptr(GRegex) type =
	        g_regex_new("^(?:typedef )?(?:struct|union) (\\w*) ?\\{(\n(?:\t.*\n|\n)*+)\\}(?: "
	                    "__attribute__\\S*)* ?(\\w*)",
	                    G_REGEX_MULTILINE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autoptr(GHashTable) compared =
	        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (g_regex_match(type, output, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_auto(GStrv) parts = g_match_info_fetch_all(match);
		g_autofree char *expected =
		        describe_pahole_type(*parts[1] ? parts[1] : parts[3], parts[2]);
		// pahole 1.24 gives an _Atomic member no size.
		if (g_str_has_prefix(expected, "_Py_atomic_"))
			continue;
		if (!g_hash_table_contains(own, expected)) {
			g_test_message("only pahole has %s", expected);
			g_test_fail();
		}
		g_hash_table_add(compared, g_steal_pointer(&expected));
	}
	g_test_message("%u types compared, of %u", g_hash_table_size(compared),
	               g_hash_table_size(own));
	g_assert_cmpuint(g_hash_table_size(compared), >=, LEAST_TYPE_COUNT);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/layouts/every-type-of-python-agrees-with-pahole", test_every_type_agrees);
	return g_test_run();
}
