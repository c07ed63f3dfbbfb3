#include "report/stack_samples.h"

#include "analysis/inside.h"
#include "base/order.h"
#include "base/word_map.h"

#include <stdlib.h>

// Samples that are added up by their place and type.
struct merger {
	GArray *samples;
	WordMap places;
	WordMap types;
	WordMap numbers; // of both -> the sample's, from 1
};

static struct stack_sample *sample_at(const GArray *samples, size_t index)
{
	return &g_array_index(samples, struct stack_sample, index);
}

static void add_values(struct stack_sample *sum, const struct stack_sample *sample)
{
	for (size_t i = 0; i < MAX_SAMPLE_VALUES; i++)
		sum->values[i] += sample->values[i];
}

static void merge(struct merger *merger, uint64_t place, const struct stack_sample *sample)
{
	uint64_t key =
	        word_of_pair(word_map_intern(&merger->places, place, merger->places.count + 1),
	                     word_map_intern(&merger->types, (uintptr_t)sample->type_name,
	                                     merger->types.count + 1));
	uint64_t number = word_map_intern(&merger->numbers, key, merger->samples->len + 1);
	if (number > merger->samples->len)
		g_array_append_vals(merger->samples, sample, 1);
	else
		add_values(sample_at(merger->samples, number - 1), sample);
}

static struct merger merger_new(void)
{
	return (struct merger){.samples = g_array_new(false, false, sizeof(struct stack_sample))};
}

static GArray *merger_finish(struct merger *merger)
{
	word_map_clear(&merger->places);
	word_map_clear(&merger->types);
	word_map_clear(&merger->numbers);
	return merger->samples;
}

GArray *stack_samples_of(const struct table *table, const GPtrArray *rows,
                         const struct sample_figures *figures)
{
	struct merger merger = merger_new();
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];
		for (uint32_t j = 0; j < row->share_count; j++) {
			struct share share = row_share(row, j);
			struct stack_sample sample = {.type_name =
			                                      table_type_name(table, share.bucket)};
			struct figures all = share_bucket_figures(table, share);
			for (size_t k = 0; k < figures->count; k++)
				sample.values[k] =
				        G_STRUCT_MEMBER(int64_t, &all, figures->offsets[k]);
			for (uint32_t k = 0; k < share.bucket_count; k++) {
				sample.site = share.stacks[k].site;
				merge(&merger, word_of_pair(sample.site.stack, sample.site.depth),
				      &sample);
			}
		}
	}
	return merger_finish(&merger);
}

struct ranked {
	double share; // its largest of any value's sum
	const struct stack_sample *sample;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return ORDER(b->share, a->share) ?: ORDER(a->sample, b->sample);
}

// The heaviest first.
static struct ranked *rank(const GArray *samples)
{
	struct stack_sample sum = {0};
	for (size_t i = 0; i < samples->len; i++)
		add_values(&sum, sample_at(samples, i));
	struct ranked *ranks = g_new0(struct ranked, samples->len);
	for (size_t i = 0; i < samples->len; i++) {
		ranks[i].sample = sample_at(samples, i);
		for (size_t k = 0; k < MAX_SAMPLE_VALUES; k++)
			ranks[i].share = MAX(ranks[i].share, (double)ranks[i].sample->values[k] /
			                                             (double)MAX(sum.values[k], 1));
	}
	qsort(ranks, samples->len, sizeof(*ranks), compare_ranked);
	return ranks;
}

static GArray *merge_by_site(const struct table *table, const struct ranked *ranks, size_t count)
{
	struct merger merger = merger_new();
	for (size_t i = 0; i < count; i++) {
		struct stack_sample sample = *ranks[i].sample;
		sample.detail = SAMPLE_SITE_ONLY;
		merge(&merger,
		      call_is_root(sample.site)
		              ? sample.site.stack
		              : (uintptr_t)call_frame(table->profile, sample.site),
		      &sample);
	}
	return merger_finish(&merger);
}

GArray *stack_samples_fold(const struct table *table, GArray *samples, size_t limit)
{
	if (samples->len <= limit)
		return g_array_ref(samples);
	g_autofree struct ranked *ranks = rank(samples);
	// Sites matter more than callers, so they may take most of the room.
	size_t whole = limit / 8;
	g_autoptr(GArray) most = merge_by_site(table, ranks + whole, samples->len - whole);
	whole = MAX(whole, limit - MIN(limit, most->len));
	g_autoptr(GArray) sites = merge_by_site(table, ranks + whole, samples->len - whole);
	g_autofree struct ranked *site_ranks = rank(sites);

	GArray *folded = g_array_sized_new(false, false, sizeof(struct stack_sample), limit);
	for (size_t i = 0; i < whole; i++)
		g_array_append_vals(folded, ranks[i].sample, 1);
	for (size_t i = 0; i < sites->len; i++) {
		if (folded->len < limit) {
			g_array_append_vals(folded, site_ranks[i].sample, 1);
			continue;
		}
		struct stack_sample *rest = sample_at(folded, limit - 1);
		add_values(rest, site_ranks[i].sample);
		rest->detail = SAMPLE_REST;
		rest->type_name = NULL;
	}
	return folded;
}
