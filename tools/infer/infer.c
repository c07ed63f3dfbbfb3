#include "infer/infer.h"

#include "infer/choice.h"
#include "infer/container_typing.h"
#include "types/type_layout.h"
#include "types/type_search.h"

#define MAX_CANDIDATES 8

struct inference {
	struct profile *profile;
	struct type_layouts *layouts;
	// Each maps a struct memo_key to a struct typing, or to NULL.
	GHashTable *by_request;
	GHashTable *by_choice;
	GHashTable *by_size;
};

struct memo_key {
	const void *subject;
	const void *detail;
	uint64_t number;
};

static guint hash_key(const void *data)
{
	const struct memo_key *key = data;
	return g_direct_hash(key->subject) * 31 + g_direct_hash(key->detail) * 7 +
	       key->number * 1021;
}

static gboolean same_key(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct memo_key));
}

static bool look_up(GHashTable *memo, struct memo_key key, const struct typing **typing)
{
	return g_hash_table_lookup_extended(memo, &key, NULL, (void **)typing);
}

static const struct typing *remember(GHashTable *memo, struct memo_key key,
                                     const struct typing *typing)
{
	g_hash_table_insert(memo, g_memdup2(&key, sizeof(key)), (void *)typing);
	return typing;
}

static char *describe_clue(const struct clue *clue)
{
	const char *function = clue->function ? clue->function : "a function";
	switch (clue->kind) {
	case CLUE_ALLOCATOR:
		return g_strdup_printf("made by the standard library's %.*s",
		                       (int)strcspn(function, "<"), function);
	case CLUE_RESULT:
		return g_strdup_printf("returned by %s", function);
	case CLUE_PARAMETER:
		return g_strdup_printf("passed to %s", function);
	case CLUE_COPY:
		return g_strdup_printf("a copy of one, made by %s", function);
	case CLUE_CONSTRUCTOR:
		return g_strdup("its constructor runs on the block");
	default:
		if (clue->name && clue->owner && clue->owner->name)
			return g_strdup_printf("stored in field %s of %s in %s", clue->name,
			                       clue->owner->name, function);
		if (clue->name)
			return g_strdup_printf("held by %s in %s", clue->name, function);
		return g_strdup_printf("stored through a pointer in %s", function);
	}
}

static char *describe(const struct choice *choice)
{
	if (choice->class)
		return g_strdup(choice->type ? "its vtable pointer is stored in the block"
		                             : "its vtable pointer is stored in the block; no "
		                               "debug info gives its layout");
	g_autofree char *text = describe_clue(choice->clue);
	return g_strconcat(text, choice->offset_unknown ? ", after a header of unknown size" : "",
	                   NULL);
}

// Equal typings are stored once.
static const struct typing *keep_typing(struct inference *inference, struct typing draft)
{
	draft.evidence = profile_intern(inference->profile, draft.evidence);
	struct memo_key key = {draft.type, draft.evidence,
	                       UINT64_C(4) * draft.offset + draft.shape};
	const struct typing *typing = NULL;
	return look_up(inference->by_choice, key, &typing)
	               ? typing
	               : remember(inference->by_choice, key,
	                          profile_add_typing(inference->profile, draft));
}

static const struct typing *typing_of(struct inference *inference, const struct choice *choice,
                                      uint64_t requested)
{
	g_autofree char *evidence = describe(choice);
	g_autofree char *class_name = choice->type ? NULL : rtti_readable_name(choice->class);
	const struct type *type = choice->type ? type_layout(inference->layouts, choice->type)
	                                       : type_layout_opaque(inference->layouts, class_name,
	                                                            requested - choice->offset);
	return keep_typing(inference, (struct typing){.type = type,
	                                              .shape = choice->shape,
	                                              .offset = choice->offset,
	                                              .evidence = evidence});
}

static const struct typing *text_typing(struct inference *inference)
{
	return keep_typing(
	        inference,
	        (struct typing){.type = type_layout_opaque(inference->layouts, "char", 1),
	                        .shape = SHAPE_ARRAY,
	                        .evidence = "made by the standard library for its text"});
}

// The program's own types come first.
static GPtrArray *pick_candidates(struct inference *inference, GPtrArray *records, uint64_t bytes)
{
	GPtrArray *candidates = g_ptr_array_new();
	for (int library = 0; library < 2; library++) {
		for (guint i = 0; i < records->len && candidates->len < MAX_CANDIDATES; i++) {
			struct source_type *record = records->pdata[i];
			if (record->size != bytes || source_type_is_library(record) != library)
				continue;
			const struct type *type = type_layout(inference->layouts, record);
			if (!g_ptr_array_find(candidates, type, NULL))
				g_ptr_array_add(candidates, (void *)type);
		}
	}
	return candidates;
}

static struct type_reader *program_reader(const struct request *request)
{
	const struct usage *last = request->last->usage;
	return last->has_debug_info && !last->code->binary->is_system_library ? last->code->types
	                                                                      : NULL;
}

static const struct typing *guess_by_size(struct inference *inference,
                                          const struct request *request,
                                          const struct choice *choice)
{
	struct type_reader *reader = program_reader(request);
	uint64_t offset = choice->prefix ? choice->offset : (uint64_t)request->last->offset;
	if (!reader || request->is_range || request->last->offset_unknown ||
	    offset >= request->requested)
		return NULL;
	uint64_t bytes = request->requested - offset;
	struct memo_key key = {reader, choice->prefix, bytes * 1024 + offset};
	const struct typing *typing = NULL;
	if (look_up(inference->by_size, key, &typing))
		return typing;
	g_autoptr(GPtrArray) records = choice->prefix
	                                       ? request_extensions(request, choice->prefix)
	                                       : g_ptr_array_ref(type_search_records(reader));
	if (choice->prefix)
		g_ptr_array_insert(records, 0, choice->prefix);
	g_autoptr(GPtrArray) candidates = pick_candidates(inference, records, bytes);
	g_autofree char *evidence =
	        choice->prefix && choice->prefix->name
	                ? g_strdup_printf("it begins with %s; only the size suggests the rest",
	                                  choice->prefix->name)
	                : g_strdup("only the size fits");
	if (candidates->len)
		typing = profile_add_typing(
		        inference->profile,
		        (struct typing){.offset = offset,
		                        .evidence = evidence,
		                        .candidates = g_steal_pointer(&candidates)});
	return remember(inference->by_size, key, typing);
}

static const struct typing *judge(struct inference *inference, const struct receiver *last,
                                  const struct bucket *bucket)
{
	struct request request = {.last = last,
	                          .requested = bucket->max_requested,
	                          .is_range = bucket->min_requested != bucket->max_requested};
	struct memo_key key = {last, NULL, 2 * request.requested + request.is_range};
	const struct typing *typing = NULL;
	if (look_up(inference->by_request, key, &typing))
		return typing;
	if (last->usage->makes_text)
		return text_typing(inference);
	request_open(&request);
	struct choice choice = choose_type(&request);
	typing = choice.type || choice.class ? typing_of(inference, &choice, request.requested)
	                                     : guess_by_size(inference, &request, &choice);
	request_close(&request);
	return remember(inference->by_request, key, typing);
}

static const struct typing *judge_container(struct inference *inference,
                                            const struct container *container,
                                            const struct bucket *bucket)
{
	struct memo_key key = {container->function,
	                       container->element ?: GSIZE_TO_POINTER(container->header_bytes),
	                       2 * bucket->max_requested +
	                               (bucket->min_requested != bucket->max_requested)};
	const struct typing *typing = NULL;
	if ((!container->element && !container->fixed) ||
	    look_up(inference->by_request, key, &typing))
		return typing;
	struct typing draft =
	        container_typing(inference->profile, inference->layouts, container, bucket);
	g_autofree char *evidence = g_strconcat("made by ", container->function, NULL);
	draft.evidence = evidence;
	return remember(inference->by_request, key,
	                draft.type ? keep_typing(inference, draft) : NULL);
}

struct pending {
	struct bucket *bucket;
	struct container container;
	const struct receiver *last; // unless it is a container's
};

static bool is_set(const gint *stop)
{
	return stop && g_atomic_int_get(stop);
}

// All sizes are counted before any is judged: together they tell an array from a header.
void infer_typings(struct profile *profile, GHashTable *binaries, const gint *stop)
{
	struct code_set *codes = code_set_new(binaries);
	struct receivers *receivers = receivers_new(profile, codes);
	struct containers *containers = containers_new(profile, codes);
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct pending));
	for (guint i = 0; i < profile->processes->len; i++) {
		GArray *buckets = ((struct process *)profile->processes->pdata[i])->buckets;
		for (guint k = 0; k < buckets->len && !is_set(stop); k++) {
			struct pending pending = {
			        .bucket = &g_array_index(buckets, struct bucket, k)};
			if (pending.bucket->typing)
				continue;
			pending.container = containers_find(containers, pending.bucket->stack);
			if (!pending.container.kind)
				pending.last = receivers_add(receivers, pending.bucket);
			if (pending.container.kind || (pending.last && pending.last->is_informed))
				g_array_append_val(all, pending);
		}
	}
	g_autoptr(GHashTable) by_request = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	g_autoptr(GHashTable) by_choice = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	g_autoptr(GHashTable) by_size = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	struct inference inference = {profile, type_layouts_new(profile), by_request, by_choice,
	                              by_size};
	for (guint i = 0; i < all->len && !is_set(stop); i++) {
		struct pending *pending = &g_array_index(all, struct pending, i);
		pending->bucket->typing =
		        pending->last
		                ? judge(&inference, pending->last, pending->bucket)
		                : judge_container(&inference, &pending->container, pending->bucket);
	}
	type_layouts_free(inference.layouts);
	containers_free(containers);
	receivers_free(receivers);
	code_set_free(codes);
}
