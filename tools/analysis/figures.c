#include "analysis/figures.h"

struct split figures_split(const struct figures *figures)
{
	int64_t object_headers = figures_object_header_bytes(figures);
	struct split split = {
	        4,
	        {{"data", "what the program stores",
	          figures->footprint_bytes - figures_waste_bytes(figures), true},
	         {"padding", "holes inside known types", figures->padding_bytes,
	          figures_know(figures, figures->padding_bytes, figures->typed_bytes)},
	         {figures->unsized_bytes ? "known rounding" : "rounding",
	          "up to the allocator's size class", figures->slack_bytes,
	          figures->slack_bytes || !figures->unsized_bytes},
	         {"malloc headers", "the allocator's own", figures->overhead_bytes, true}}};
	if (object_headers)
		split.parts[split.count++] = (struct split_part){
		        "object headers", "the Objective-C runtime's", object_headers, true};
	return split;
}
