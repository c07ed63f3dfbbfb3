// Merging alike buckets, and sharing their contents, changes no figure.
#include "analysis/breakdown.h"
#include "analysis/table_build.h"
#include "model/contents_sharing.h"

#define SITES 3
#define CALLERS 400
#define SEED 20

static uint32_t add_stack(struct profile *profile, uint32_t caller, const char *function)
{
	struct location location = {.address = profile->locations->len};
	location_set_frames(profile, &location, &(struct frame){function, "shop.c", 1}, 1);
	struct stack stack = {caller, g_array_append_val(profile->locations, location)->len - 1};
	return g_array_append_val(profile->stacks, stack)->len - 1;
}

static void add_bucket(struct process *process, uint32_t stack, GRand *random)
{
	struct reading *reading = process->readings[VIEW_PEAK];
	uint64_t blocks = g_rand_int_range(random, 1, 4), size = g_rand_boolean(random) ? 30 : 100;
	struct bucket_contents contents = {
	        .blocks = blocks,
	        .duplicates = g_rand_boolean(random),
	        .fills = {reading->fills->len, g_rand_boolean(random)},
	        .holdings = {reading->holdings->len, 1},
	};
	g_array_append_vals(reading->fills, &(struct fill){g_rand_int_range(random, 8, 10), 1}, 1);
	g_array_append_vals(
	        reading->holdings,
	        &(struct holding){.owner = g_rand_int_range(random, 0, 2), .blocks = blocks}, 1);
	struct bucket bucket = {.stack = stack,
	                        .min_requested = size,
	                        .max_requested = size,
	                        .slack_bytes = 10,
	                        .blocks = {blocks, 0, blocks},
	                        .contents = {g_array_append_val(reading->contents, contents)->len}};
	g_array_append_val(process->buckets, bucket);
}

// Each caller calls each site.
static struct profile *random_profile(void)
{
	static const char *const sites[SITES] = {"order", "invoice", "parcel"};
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	struct profile *profile = profile_new();
	struct process *process = profile_add_process(profile);
	process->program = process->command = process->allocator = process->allocator_version = "";
	struct reading *reading = process->readings[VIEW_PEAK] = reading_new();
	g_array_append_vals(reading->owners,
	                    (struct owner[]){{.name = "(shared)"}, {.name = "(unreachable)"}}, 2);
	for (int site = 0; site < SITES; site++)
		add_stack(profile, STACK_WHOLE, sites[site]);
	for (int i = 0; i < CALLERS; i++) {
		uint32_t caller = add_stack(profile, STACK_WHOLE, "serve");
		for (uint32_t site = 0; site < SITES; site++)
			add_bucket(process,
			           g_array_append_vals(profile->stacks,
			                               &(struct stack){caller, site}, 1)
			                           ->len -
			                   1,
			           random);
	}
	return profile;
}

static struct table *table_by(const struct profile *profile, enum grouping by)
{
	return table_build(profile, &(struct query){.by = by, .no_fold = true}, NULL);
}

static void a_site_is_the_sum_of_its_stacks(void)
{
	g_autoptr(Profile) whole = random_profile();
	g_autoptr(Profile) shared = random_profile();
	profile_share_contents(shared);
	const struct process *process = shared->processes->pdata[0];
	// Blocks, duplicates, fills and owners.
	g_assert_cmpuint(process->readings[VIEW_PEAK]->contents->len, ==, 3 * 2 * 3 * 2);

	g_autoptr(Table) stacks = table_by(whole, BY_STACK);
	g_autoptr(Table) sites = table_by(shared, BY_SITE);
	g_assert_cmpuint(stacks->rows->len, ==, SITES * CALLERS);
	g_assert_cmpuint(sites->rows->len, ==, SITES);
	g_assert_cmpuint(sites->shares->len, <=, SITES * 2 * 36);
	for (guint i = 0; i < SITES; i++) {
		const struct row *site = &g_array_index(sites->rows, struct row, i);
		struct figures sum = {0};
		for (guint k = 0; k < stacks->rows->len; k++) {
			const struct row *stack = &g_array_index(stacks->rows, struct row, k);
			figures_add(&sum, &stack->figures,
			            g_str_equal(stack->function, site->function));
		}
		g_assert_true(sum.duplicate_bytes && sum.spare_bytes && sum.unreachable_bytes);
		g_assert_cmpmem(&sum, sizeof(sum), &site->figures, sizeof(sum));
		struct portions portions = breakdown_portions(sites, site, PORTION_STACK);
		g_assert_cmpuint(portions.count, ==, CALLERS);
		g_assert_cmpint(portions.heaviest[0].figures.footprint_bytes, ==, 3 * 110);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/alike/sum", a_site_is_the_sum_of_its_stacks);
	return g_test_run();
}
