#include "model/bucket.h"

#include <glib.h>

static struct bucket bucket_of(uint64_t blocks, uint64_t usable_bytes, uint64_t overhead_bytes)
{
	struct bucket bucket = {.min_requested = 20, .max_requested = 20, .short_lived_blocks = 1};
	struct amount amounts[VIEW_COUNT] = {
	        [VIEW_TOTAL] = {blocks, blocks * 20, blocks * 32, usable_bytes, overhead_bytes}};
	bucket_set_amounts(&bucket, amounts);
	for (int view = 0; view < VIEW_COUNT; view++) {
		struct amount kept = bucket_amount(&bucket, view);
		g_assert_cmpmem(&kept, sizeof(kept), &amounts[view], sizeof(kept));
	}
	return bucket;
}

static void any_amount_is_kept(void)
{
	g_assert_null(bucket_of(3, 72, 24).irregular);
	struct bucket odd[] = {bucket_of(3, 73, 24), bucket_of(1, UINT64_C(1) << 33, 8),
	                       bucket_of(1, 24, 1 << 16), bucket_of(1, 16, 8)};
	for (size_t i = 0; i < G_N_ELEMENTS(odd); i++) {
		g_assert_nonnull(odd[i].irregular);
		bucket_clear(&odd[i]);
	}
}

static void unlike_blocks_add_up(void)
{
	struct bucket sum = bucket_of(2, 48, 16);
	const struct bucket like = bucket_of(1, 24, 8);
	const struct bucket roomier = bucket_of(2, 80, 16);
	bucket_add_counts(&sum, &like);
	g_assert_null(sum.irregular);
	bucket_add_counts(&sum, &roomier);
	bucket_add_counts(&sum, &like);
	g_assert_cmpuint(sum.blocks[VIEW_TOTAL], ==, 6);
	g_assert_cmpuint(sum.short_lived_blocks, ==, 4);
	g_assert_cmpuint(bucket_amount(&sum, VIEW_TOTAL).usable_bytes, ==, 176);
	g_assert_cmpuint(bucket_amount(&sum, VIEW_TOTAL).overhead_bytes, ==, 48);
	bucket_clear(&sum);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/bucket/any amount is kept", any_amount_is_kept);
	g_test_add_func("/bucket/unlike blocks add up", unlike_blocks_add_up);
	return g_test_run();
}
