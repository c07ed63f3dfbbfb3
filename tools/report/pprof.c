// The pprof format: a gzipped Profile message. Protobuf joins messages that follow one another, so
// each sample, location and string is packed as a Profile of its own, as soon as it is known.
#include "base/failure.h"
#include "base/word_map.h"
#include "report/columns.h"
#include "report/pprof.pb-c.h"
#include "report/report.h"
#include "report/safe_text.h"
#include "report/stack_samples.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

// Pyroscope's default limits. The size is before compression.
#define MAX_SAMPLES 16000
#define MAX_PROFILE_BYTES (UINT32_C(4) << 20)
#define MAX_LOCATIONS 1000
#define MIN_SAMPLES 2

#define SAMPLE_TYPE(name, figure) \
	{ \
		name, #figure, offsetof(struct figures, figure) \
	}

// Each is written if its total is known.
static const struct sample_type {
	const char *name;
	const char *column;
	size_t figure;
} sample_types[] = {
        SAMPLE_TYPE("footprint", footprint_bytes), SAMPLE_TYPE("slack", slack_bytes),
        SAMPLE_TYPE("slack16", slack16_bytes),     SAMPLE_TYPE("blocks", blocks),
        SAMPLE_TYPE("padding", padding_bytes),     SAMPLE_TYPE("resident", resident_bytes),
        SAMPLE_TYPE("pinned", pinned_bytes),       SAMPLE_TYPE("duplicate", duplicate_bytes),
        SAMPLE_TYPE("spare", spare_bytes),         SAMPLE_TYPE("unreachable", unreachable_bytes),
};
G_STATIC_ASSERT(G_N_ELEMENTS(sample_types) <= MAX_SAMPLE_VALUES);

// What is to be written. A diff has two sides, and the second is negated.
struct exported {
	const struct table *table;
	struct sample_figures figures;
	const char *type_names[MAX_SAMPLE_VALUES];
	size_t side_count;
	const struct table *sides[2];
	GArray *samples[2];
};

struct writer {
	GByteArray *packed;
	GStringChunk *texts; // gives equal texts one address
	WordMap strings;     // that address -> id
	WordMap functions;   // string indexes of name and file -> id
	WordMap mappings;    // struct module -> id
	WordMap locations;   // struct location and depth -> id
	const struct table *table;
};

static void emit(struct writer *writer, const Pprof__Profile *part)
{
	guint start = writer->packed->len;
	g_byte_array_set_size(writer->packed, start + pprof__profile__get_packed_size(part));
	pprof__profile__pack(part, writer->packed->data + start);
}

#define EMIT_ONE(writer, field, item) \
	do { \
		Pprof__Profile part = PPROF__PROFILE__INIT; \
		__typeof__(item) items[] = {item}; \
		part.n_##field = 1; \
		part.field = items; \
		emit(writer, &part); \
	} while (0)

// Ids count from 1. True when the key had none.
static bool assign_id(struct word_map *ids, uint64_t key, uint64_t *id)
{
	uint64_t fresh = ids->count + 1;
	*id = word_map_intern(ids, key, fresh);
	return *id == fresh;
}

static int64_t string_index(struct writer *writer, const char *text)
{
	uint64_t id = 0;
	text = text ? text : "";
	if (assign_id(&writer->strings, (uintptr_t)g_string_chunk_insert_const(writer->texts, text),
	              &id)) {
		g_autofree char *safe = safe_text(text);
		EMIT_ONE(writer, string_table, safe);
	}
	return (int64_t)id - 1;
}

static uint64_t function_id(struct writer *writer, const char *name, const char *file)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.name = string_index(writer, name);
	function.filename = string_index(writer, file);
	if (assign_id(&writer->functions, word_of_pair(function.name, function.filename),
	              &function.id))
		EMIT_ONE(writer, function, &function);
	return function.id;
}

static uint64_t mapping_id(struct writer *writer, const struct module *module)
{
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;
	if (!module || !assign_id(&writer->mappings, (uintptr_t)module, &mapping.id))
		return mapping.id;
	// Addresses are those of the ELF file, and are named already: readers need not open it.
	mapping.memory_limit = INT64_MAX;
	mapping.filename = string_index(writer, module->path);
	mapping.build_id = string_index(writer, module->build_id);
	mapping.has_functions = mapping.has_filenames = true;
	mapping.has_line_numbers = mapping.has_inline_frames = true;
	EMIT_ONE(writer, mapping, &mapping);
	return mapping.id;
}

// A frame without an address. The name must be a constant.
static uint64_t marker_id(struct writer *writer, const char *name)
{
	Pprof__Location location = PPROF__LOCATION__INIT;
	if (!assign_id(&writer->locations, (uintptr_t)name, &location.id))
		return location.id;
	Pprof__Line line = PPROF__LINE__INIT;
	line.function_id = function_id(writer, name, NULL);
	location.n_line = 1;
	location.line = (Pprof__Line *[]){&line};
	EMIT_ONE(writer, location, &location);
	return location.id;
}

// The call's frame, with those that it was inlined into.
static uint64_t location_id(struct writer *writer, struct call call)
{
	if (call_is_root(call))
		return marker_id(writer, table_call_name(writer->table, call));
	const struct location *at = call_location(writer->table->profile, call);
	uint64_t key = (uint64_t)at ^ (uint64_t)call.depth << 48;
	Pprof__Location location = PPROF__LOCATION__INIT;
	if (!assign_id(&writer->locations, key, &location.id))
		return location.id;
	location.address = at->address;
	location.mapping_id = mapping_id(writer, at->module);
	location.n_line = at->frame_count - call.depth;
	g_autofree Pprof__Line *lines = g_new(Pprof__Line, location.n_line);
	g_autofree Pprof__Line **pointers = location.line = g_new(Pprof__Line *, location.n_line);
	for (size_t i = 0; i < location.n_line; i++, call.depth++) {
		pprof__line__init(pointers[i] = &lines[i]);
		lines[i].function_id = function_id(writer, table_call_name(writer->table, call),
		                                   at->frames[call.depth].file);
		lines[i].line = at->frames[call.depth].line;
	}
	EMIT_ONE(writer, location, &location);
	return location.id;
}

// Pyroscope would cut a deeper stack at its site's end.
static size_t list_locations(struct writer *writer, const struct stack_sample *sample,
                             uint64_t ids[MAX_LOCATIONS])
{
	const struct stack *stacks = (const struct stack *)writer->table->profile->stacks->data;
	size_t count = 0;
	ids[count++] = sample->detail == SAMPLE_REST ? marker_id(writer, "(small sites)")
	                                             : location_id(writer, sample->site);
	for (uint32_t stack = sample->site.stack; stack >= STACK_ROOTS;) {
		stack = stacks[stack].caller;
		if (stack == STACK_WHOLE || sample->detail == SAMPLE_REST)
			break;
		if (sample->detail == SAMPLE_SITE_ONLY || count == MAX_LOCATIONS - 1) {
			ids[count++] = marker_id(writer, "(callers folded)");
			break;
		}
		ids[count++] = location_id(writer, (struct call){stack, 0});
	}
	return count;
}

static void write_sample(struct writer *writer, struct stack_sample sample, size_t value_count,
                         int sign)
{
	uint64_t ids[MAX_LOCATIONS];
	for (size_t i = 0; i < value_count; i++)
		sample.values[i] *= sign;
	Pprof__Label label = PPROF__LABEL__INIT;
	label.key = string_index(writer, "type");
	label.str = string_index(writer, sample.type_name);
	Pprof__Sample message = PPROF__SAMPLE__INIT;
	message.n_location_id = list_locations(writer, &sample, ids);
	message.location_id = ids;
	message.n_value = value_count;
	message.value = sample.values;
	message.n_label = sample.type_name != NULL;
	message.label = (Pprof__Label *[]){&label};
	EMIT_ONE(writer, sample, &message);
}

// Readers take the first mapping for the executable.
static void write_executable(struct writer *writer, const struct table *table)
{
	const struct process *process = table->processes->len ? table->processes->pdata[0] : NULL;
	for (uint32_t i = 0; process && i < table->profile->modules->len; i++) {
		const struct module *module = table->profile->modules->pdata[i];
		if (g_str_equal(module->name, process->program))
			mapping_id(writer, module);
	}
}

// Frees the text.
static void write_comment(struct writer *writer, char *text)
{
	EMIT_ONE(writer, comment, string_index(writer, text));
	g_free(text);
}

// Without a time, which Pyroscope would refuse after an hour, it takes that of the upload.
static void write_header(struct writer *writer, const struct exported *exported)
{
	const struct table *table = exported->table;
	string_index(writer, "");
	for (size_t i = 0; i < exported->figures.count; i++) {
		Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
		type.type = string_index(writer, exported->type_names[i]);
		type.unit = string_index(writer, exported->figures.offsets[i] ==
		                                                 offsetof(struct figures, blocks)
		                                         ? "count"
		                                         : "bytes");
		EMIT_ONE(writer, sample_type, &type);
	}
	const struct process *process =
	        table->processes->len ? table->processes->pdata[0] : &(struct process){0};
	Pprof__ValueType period = PPROF__VALUE_TYPE__INIT;
	period.type = string_index(writer, "space");
	period.unit = string_index(writer, "bytes");
	Pprof__Profile header = PPROF__PROFILE__INIT;
	header.duration_nanos = (int64_t)process->duration_ns;
	header.period_type = &period;
	header.period = (int64_t)MAX(process->sample_bytes, 1);
	header.default_sample_type = string_index(writer, exported->type_names[0]);
	emit(writer, &header);
	write_comment(writer, g_strdup_printf("heapslack: %s view, %s, %s",
	                                      query_view_name(&table->query), table->allocator,
	                                      table->measured ? "measured" : "estimated"));
	if (process->start_unix_ns) {
		g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(
		        (gint64)(process->start_unix_ns / 1000000000));
		write_comment(writer, g_date_time_format(start, "started %FT%TZ"));
	}
	for (uint32_t i = 0; table_warning(table, i); i++)
		write_comment(writer, g_strdup(table_warning(table, i)->text));
}

static void pack(GByteArray *packed, const struct exported *exported, size_t side_limit)
{
	g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
	struct writer writer = {.packed = g_byte_array_set_size(packed, 0), .texts = texts};
	write_header(&writer, exported);
	write_executable(&writer, exported->sides[0]);
	bool is_folded = false;
	for (size_t side = 0; side < exported->side_count; side++) {
		writer.table = exported->sides[side];
		g_autoptr(GArray) samples =
		        stack_samples_fold(writer.table, exported->samples[side], side_limit);
		is_folded |= samples->len < exported->samples[side]->len;
		for (guint i = 0; i < samples->len; i++)
			write_sample(&writer, g_array_index(samples, struct stack_sample, i),
			             exported->figures.count, side ? -1 : 1);
	}
	if (is_folded)
		write_comment(&writer,
		              g_strdup("the lightest stacks are folded; the totals are whole, "
		                       "and --format folded has every stack"));
	word_map_clear(&writer.strings);
	word_map_clear(&writer.functions);
	word_map_clear(&writer.mappings);
	word_map_clear(&writer.locations);
}

static void choose_figures(struct exported *exported)
{
	for (const struct sample_type *type = sample_types;
	     type < sample_types + G_N_ELEMENTS(sample_types); type++) {
		bool is_known = true;
		for (size_t side = 0; side < exported->side_count; side++) {
			struct row totals = {.figures = exported->sides[side]->totals};
			is_known &= column_named(type->column)->cell(&totals).known;
		}
		if (is_known) {
			exported->type_names[exported->figures.count] = type->name;
			exported->figures.offsets[exported->figures.count++] = type->figure;
		}
	}
}

bool report_write_pprof(FILE *out, const struct report *report, GError **error)
{
	struct exported exported = {.table = report->table,
	                            .side_count = report->before ? 2 : 1,
	                            .sides = {report->after ?: report->table, report->before}};
	choose_figures(&exported);
	for (size_t side = 0; side < exported.side_count; side++) {
		g_autoptr(GPtrArray) rows = report_side_rows(report, exported.sides[side]);
		exported.samples[side] =
		        stack_samples_of(exported.sides[side], rows, &exported.figures);
	}
	g_autoptr(GByteArray) packed = g_byte_array_new();
	size_t limit = report->before ? MAX_SAMPLES / 2 : MAX_SAMPLES;
	do {
		pack(packed, &exported, limit);
		limit = limit * MAX_PROFILE_BYTES / packed->len * 3 / 4;
	} while (packed->len > MAX_PROFILE_BYTES && limit >= MIN_SAMPLES);
	for (size_t side = 0; side < exported.side_count; side++)
		g_array_unref(exported.samples[side]);
	gzFile file = gzdopen(dup(fileno(out)), "wb1");
	gzwrite(file, packed->data, packed->len);
	return gzclose(file) == Z_OK ||
	       fail(error, "cannot write the pprof output: %s", g_strerror(errno));
}
