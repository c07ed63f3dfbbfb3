#include "model/contents.h"

struct reading *reading_new(void)
{
	struct reading reading = {
	        .contents = g_array_new(false, true, sizeof(struct bucket_contents)),
	        .fills = g_array_new(false, true, sizeof(struct fill)),
	        .holdings = g_array_new(false, true, sizeof(struct holding)),
	        .owners = g_array_new(false, true, sizeof(struct owner)),
	        .node_counts = g_array_new(false, true, sizeof(struct node_count)),
	        .member_uses = g_array_new(false, true, sizeof(struct member_use)),
	};
	return g_memdup2(&reading, sizeof(reading));
}

void reading_free(struct reading *reading)
{
	if (!reading)
		return;
	g_array_unref(reading->contents);
	g_array_unref(reading->fills);
	g_array_unref(reading->holdings);
	g_array_unref(reading->owners);
	g_array_unref(reading->node_counts);
	g_array_unref(reading->member_uses);
	g_free(reading);
}
