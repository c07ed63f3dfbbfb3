#include "base/order.h"
#include "common/allocator_model.h"
#include "layout/objc_class.h"
#include "layout/packing.h"
#include "layout/reorder.h"

static int compare_sizes(gconstpointer left, gconstpointer right)
{
	const struct member *a = left;
	const struct member *b = right;
	return ORDER(a->size_bits, b->size_bits);
}

// A root class's isa comes before them.
static GArray *sorted_ivars(const struct type *class)
{
	GArray *ivars = g_array_new(false, false, sizeof(struct member));
	for (uint32_t i = 0; i < layout_member_count(class); i++)
		if (layout_member(class, i)->role == MEMBER_FIELD)
			g_array_append_vals(ivars, layout_member(class, i), 1);
	g_array_sort(ivars, compare_sizes);
	return ivars;
}

static uint64_t end_bits(const struct type *class, int depth)
{
	if (class->library || layout_member_count(class) == 0 || depth >= LAYOUT_MAX_DEPTH)
		return layout_data_bytes(class) * 8;
	const struct type *superclass = objc_class_superclass(class);
	const struct member *first = layout_member(class, 0);
	uint64_t start = first->role == MEMBER_VTABLE ? first->size_bits : 0;
	if (superclass)
		start = end_bits(superclass, depth + 1);
	g_autoptr(GArray) ivars = sorted_ivars(class);
	return round_up(packing_end_bits((struct member *)ivars->data, ivars->len, start), 8);
}

uint64_t reorder_synthesized_bytes(const struct type *class)
{
	return round_up(end_bits(class, 0) / 8, MAX(class->alignment, 1));
}

char *reorder_synthesized_order(const struct type *class)
{
	g_autoptr(GArray) ivars = sorted_ivars(class);
	GString *names = g_string_new(NULL);
	for (guint i = 0; i < ivars->len; i++) {
		const char *name = g_array_index(ivars, struct member, i).name;
		if (name)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	return g_string_free(names, false);
}
