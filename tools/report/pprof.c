// The pprof format: a gzipped Profile message. Protobuf joins messages that follow one another, so
// each sample, location and string goes out as a Profile of its own, as soon as it is known.
#include "analysis/flame.h"
#include "analysis/inside.h"
#include "base/failure.h"
#include "base/progress.h"
#include "base/word_map.h"
#include "report/pprof.pb-c.h"
#include "report/report.h"
#include "report/safe_text.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

static const enum weight sample_weights[] = {WEIGHT_FOOTPRINT, WEIGHT_SLACK, WEIGHT_SLACK16,
                                             WEIGHT_BLOCKS};
#define SAMPLES_PER_STEP 4096
#define SAMPLE_VALUES G_N_ELEMENTS(sample_weights)

struct writer {
	gzFile file;
	GByteArray *packed;
	GStringChunk *texts; // gives equal texts one address
	WordMap strings;     // that address -> id
	WordMap functions;   // string indexes of name and file -> id
	WordMap mappings;    // struct module -> id
	WordMap locations;   // struct location and depth -> id
	const struct table *table;
	uint32_t *stack_locations; // id of each stack's innermost location; 0 until written
};

// Blocks with the same site, callers and type.
struct sample {
	uint32_t depth;
	uint32_t next; // of the same stack; 0 for none
	const char *type_name;
	int64_t values[SAMPLE_VALUES];
};

static void emit(struct writer *writer, const Pprof__Profile *part)
{
	g_byte_array_set_size(writer->packed, pprof__profile__get_packed_size(part));
	gzwrite(writer->file, writer->packed->data,
	        pprof__profile__pack(part, writer->packed->data));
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

static uint64_t function_id(struct writer *writer, struct call call)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	function.name = string_index(writer, table_call_name(writer->table, call));
	if (!call_is_root(call))
		function.filename =
		        string_index(writer, call_frame(writer->table->profile, call)->file);
	if (assign_id(&writer->functions, function.name << 32 | function.filename, &function.id))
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

// The call's frame, with those that it was inlined into. A root is one frame without an address.
static uint64_t location_id(struct writer *writer, struct call call)
{
	const struct location root = {.frames = &(struct frame){0}, .frame_count = 1};
	const struct location *at =
	        call_is_root(call) ? &root : call_location(writer->table->profile, call);
	uint64_t key = call_is_root(call) ? call.stack : (uint64_t)at ^ (uint64_t)call.depth << 48;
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
		lines[i].function_id = function_id(writer, call);
		lines[i].line = at->frames[call.depth].line;
	}
	EMIT_ONE(writer, location, &location);
	return location.id;
}

// The ids must have room for one more than the profile's stacks.
static size_t list_locations(struct writer *writer, struct call site, uint64_t *ids)
{
	const struct stack *stacks = (const struct stack *)writer->table->profile->stacks->data;
	size_t count = 0;
	ids[count++] = location_id(writer, site);
	for (uint32_t stack = site.stack; stack >= STACK_ROOTS;) {
		stack = stacks[stack].caller;
		if (stack == STACK_WHOLE)
			break;
		if (!writer->stack_locations[stack])
			writer->stack_locations[stack] =
			        location_id(writer, (struct call){stack, 0});
		ids[count++] = writer->stack_locations[stack];
	}
	return count;
}

static struct sample *sample_for(GArray *samples, uint32_t *first, struct sample like)
{
	for (uint32_t i = *first; i;) {
		struct sample *sample = &g_array_index(samples, struct sample, i);
		if (sample->depth == like.depth && sample->type_name == like.type_name)
			return sample;
		i = sample->next;
	}
	like.next = *first;
	*first = samples->len;
	g_array_append_val(samples, like);
	return &g_array_index(samples, struct sample, *first);
}

// Fills in the first sample of each stack.
static GArray *gather_samples(const struct table *table, const GPtrArray *rows, int sign,
                              uint32_t *firsts)
{
	GArray *samples = g_array_set_size(g_array_new(false, true, sizeof(struct sample)), 1);
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];
		for (uint32_t j = 0; j < row->share_count; j++) {
			const struct bucket *bucket = row_share(row, j).bucket;
			struct call site = table_site(table, bucket);
			struct sample like = {site.depth, 0, table_type_name(table, bucket), {0}};
			struct sample *sample = sample_for(samples, &firsts[site.stack], like);
			struct figures figures = share_figures(table, row->shares[j]);
			for (size_t k = 0; k < SAMPLE_VALUES; k++)
				sample->values[k] += sign * weight_of(&figures, sample_weights[k]);
		}
	}
	return samples;
}

static void write_sample(struct writer *writer, uint32_t stack, struct sample *sample,
                         uint64_t *ids)
{
	Pprof__Label label = PPROF__LABEL__INIT;
	label.key = string_index(writer, "type");
	label.str = string_index(writer, sample->type_name);
	Pprof__Sample message = PPROF__SAMPLE__INIT;
	message.n_location_id = list_locations(writer, (struct call){stack, sample->depth}, ids);
	message.location_id = ids;
	message.n_value = SAMPLE_VALUES;
	message.value = sample->values;
	message.n_label = sample->type_name != NULL;
	message.label = (Pprof__Label *[]){&label};
	EMIT_ONE(writer, sample, &message);
}

static void write_samples(struct writer *writer, const struct report *report,
                          const struct table *table, int sign)
{
	uint32_t stack_count = table->profile->stacks->len;
	g_autofree uint32_t *firsts = g_new0(uint32_t, stack_count);
	g_autofree uint32_t *stack_locations = g_new0(uint32_t, stack_count);
	g_autofree uint64_t *ids = g_new(uint64_t, stack_count + 1);
	g_autoptr(GPtrArray) rows = report_side_rows(report, table);
	g_autoptr(GArray) samples = gather_samples(table, rows, sign, firsts);
	writer->table = table;
	writer->stack_locations = stack_locations;
	// Neighbouring stacks share most of their callers, which compresses well.
	for (uint32_t stack = 0; stack < stack_count; stack++) {
		for (uint32_t i = firsts[stack]; i;
		     i = g_array_index(samples, struct sample, i).next) {
			if (i % SAMPLES_PER_STEP == 0)
				progress_step("writing stacks", stack, stack_count);
			write_sample(writer, stack, &g_array_index(samples, struct sample, i), ids);
		}
	}
	writer->stack_locations = NULL;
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

static void write_header(struct writer *writer, const struct table *table, const char *basis)
{
	string_index(writer, "");
	Pprof__ValueType types[SAMPLE_VALUES];
	for (size_t i = 0; i < SAMPLE_VALUES; i++) {
		pprof__value_type__init(&types[i]);
		types[i].type = string_index(writer, weight_names[sample_weights[i]]);
		types[i].unit = string_index(writer, sample_weights[i] == WEIGHT_BLOCKS ? "count"
		                                                                        : "bytes");
		EMIT_ONE(writer, sample_type, &types[i]);
	}
	const struct process *process =
	        table->processes->len ? table->processes->pdata[0] : &(struct process){0};
	Pprof__ValueType period = PPROF__VALUE_TYPE__INIT;
	period.type = string_index(writer, "space");
	period.unit = types[0].unit;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	header.time_nanos = (int64_t)process->start_unix_ns;
	header.duration_nanos = (int64_t)process->duration_ns;
	header.period_type = &period;
	header.period = (int64_t)MAX(process->sample_bytes, 1);
	header.default_sample_type = types[0].type;
	emit(writer, &header);
	EMIT_ONE(writer, comment, string_index(writer, basis));
	for (uint32_t i = 0; table_warning(table, i); i++)
		EMIT_ONE(writer, comment, string_index(writer, table_warning(table, i)->text));
}

bool report_write_pprof(FILE *out, const struct report *report, GError **error)
{
	g_autoptr(GByteArray) packed = g_byte_array_new();
	g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
	struct writer writer = {
	        .file = gzdopen(dup(fileno(out)), "wb1"), .packed = packed, .texts = texts};
	const struct table *table = report->table;
	g_autofree char *basis =
	        g_strdup_printf("heapslack: %s view, %s, %s", query_view_name(&table->query),
	                        table->allocator, table->measured ? "measured" : "estimated");
	if (writer.file) {
		write_header(&writer, table, basis);
		write_executable(&writer, report->after ? report->after : table);
		write_samples(&writer, report, report->after ? report->after : table, 1);
		if (report->before)
			write_samples(&writer, report, report->before, -1);
	}
	word_map_clear(&writer.strings);
	word_map_clear(&writer.functions);
	word_map_clear(&writer.mappings);
	word_map_clear(&writer.locations);
	return gzclose(writer.file) == Z_OK ||
	       fail(error, "cannot write the pprof output: %s", g_strerror(errno));
}
