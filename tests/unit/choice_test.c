// Which findings become a row's advice. The blocks are 1,000 of 56 bytes, which cost 64 on glibc.
#include "advice/choice.h"

#define BLOCKS 1000

static const struct finding_kind kind = {"test", "", PROOF_NONE};

static void shrink(G_GNUC_UNUSED const struct table *table, const struct proposal *proposal,
                   G_GNUC_UNUSED struct lot lot, struct outcome *outcome)
{
	outcome->fewer_bytes += proposal->detail;
}

static void halve(G_GNUC_UNUSED const struct table *table,
                  G_GNUC_UNUSED const struct proposal *proposal, G_GNUC_UNUSED struct lot lot,
                  struct outcome *outcome)
{
	outcome->blocks /= 2;
}

static struct proposal drop(const char *member, uint64_t bytes, enum certainty certainty)
{
	return (struct proposal){
	        .finding = {.kind = &kind,
	                    .member = member,
	                    .text = member,
	                    .certainty = certainty},
	        .apply = shrink,
	        .detail = bytes,
	};
}

static void expect(struct proposal *list, size_t count, const char *text, int64_t saving,
                   enum certainty certainty)
{
	g_autoptr(Profile) profile = profile_new();
	g_autoptr(Table) table = table_new(profile, &(struct query){.view = VIEW_PEAK});
	struct process *process = profile_add_process(profile);
	process->allocator = "glibc";
	process->allocator_version = "";
	struct bucket bucket = {
	        .min_requested = 56, .max_requested = 56, .overhead_bytes = 8, .blocks = {BLOCKS}};
	struct row row = {.shares = &(struct share){.process = process, .bucket = &bucket},
	                  .share_count = 1};
	g_autoptr(GArray) lots = lots_gather(table, &row);
	row.lots = lots;
	g_autoptr(GArray) proposals = g_array_new(false, false, sizeof(struct proposal));
	for (size_t i = 0; i < count; i++) {
		const struct proposal *alone = &list[i];
		list[i].finding.saving_bytes = search_price(table, &row, &alone, 1);
		g_array_append_val(proposals, list[i]);
	}
	struct advice advice = choice_make(table, &row, proposals);
	g_assert_cmpstr(advice.text, ==, text);
	g_assert_cmpint(advice.saving_bytes, ==, saving);
	g_assert_cmpint(advice.certainty, ==, certainty);
}

static void together_they_save_what_none_does_alone(void)
{
	struct proposal list[] = {drop("a", 8, CERTAINTY_OBSERVED), drop("b", 8, CERTAINTY_CERTAIN),
	                          drop("c", 1, CERTAINTY_OBSERVED)};
	expect(list, G_N_ELEMENTS(list), "a; b", 16 * BLOCKS, CERTAINTY_OBSERVED);
}

static void a_member_is_changed_once(void)
{
	struct proposal list[] = {drop("a", 8, CERTAINTY_OBSERVED),
	                          drop("a", 24, CERTAINTY_OBSERVED)};
	expect(list, G_N_ELEMENTS(list), "a", 16 * BLOCKS, CERTAINTY_OBSERVED);
}

static void no_byte_is_saved_twice(void)
{
	struct proposal list[] = {drop("a", 16, CERTAINTY_CERTAIN),
	                          drop("b", 0, CERTAINTY_OBSERVED)};
	list[1].apply = halve;
	expect(list, G_N_ELEMENTS(list), "a; b", 64 * BLOCKS - 48 * BLOCKS / 2, CERTAINTY_OBSERVED);
}

static void an_upper_bound_goes_with_nothing_sure(void)
{
	struct proposal list[] = {drop("a", 32, CERTAINTY_AT_MOST),
	                          drop("b", 16, CERTAINTY_CERTAIN)};
	expect(list, G_N_ELEMENTS(list), "b", 16 * BLOCKS, CERTAINTY_CERTAIN);
}

static void refund(G_GNUC_UNUSED const struct table *table, const struct proposal *proposal,
                   G_GNUC_UNUSED struct lot lot, struct outcome *outcome)
{
	outcome->cost_bytes -= (int64_t)proposal->detail;
}

static void a_slight_gain_is_not_worth_a_second_change(void)
{
	struct proposal list[] = {drop("a", 16, CERTAINTY_OBSERVED),
	                          drop("b", 1, CERTAINTY_OBSERVED)};
	list[1].apply = refund;
	expect(list, G_N_ELEMENTS(list), "a", 16 * BLOCKS, CERTAINTY_OBSERVED);
}

static void no_row_saves_more_than_it_costs(void)
{
	struct proposal list[] = {drop("a", 100 * BLOCKS, CERTAINTY_OBSERVED)};
	list[0].apply = refund;
	expect(list, G_N_ELEMENTS(list), "a", 64 * BLOCKS, CERTAINTY_OBSERVED);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/choice/together", together_they_save_what_none_does_alone);
	g_test_add_func("/choice/member", a_member_is_changed_once);
	g_test_add_func("/choice/overlap", no_byte_is_saved_twice);
	g_test_add_func("/choice/bound", an_upper_bound_goes_with_nothing_sure);
	g_test_add_func("/choice/slight", a_slight_gain_is_not_worth_a_second_change);
	g_test_add_func("/choice/limit", no_row_saves_more_than_it_costs);
	return g_test_run();
}
