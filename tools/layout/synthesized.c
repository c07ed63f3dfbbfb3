#include "base/order.h"
#include "common/allocator_model.h"
#include "layout/objc_class.h"
#include "layout/packing.h"
#include "layout/plan.h"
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

static uint64_t bytes_on_libobjc2(const struct type *class)
{
	g_autoptr(GArray) ivars = sorted_ivars(class);
	g_autofree struct plan *plan = plan_new(class);
	for (uint32_t i = 0, next = 0; i < plan->count; i++)
		if (plan->pieces[i].member.role == MEMBER_FIELD)
			plan->pieces[i].member = g_array_index(ivars, struct member, next++);
	g_autofree uint32_t *order = plan_present_order(plan);
	g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
	return plan_place(plan, order, offsets_bits).size;
}

uint64_t reorder_synthesized_bytes(const struct type *class)
{
	if (class->language == LANGUAGE_GNUSTEP2)
		return bytes_on_libobjc2(class);
	return round_up(end_bits(class, 0) / 8, MAX(class->alignment, 1));
}

char *reorder_synthesized_order(const struct type *class)
{
	g_autoptr(GArray) ivars = sorted_ivars(class);
	bool moves = false;
	for (guint i = 0; i < ivars->len; i++) {
		const struct member *ivar = &g_array_index(ivars, struct member, i);
		if (ivar->unit_bytes)
			return NULL;
		moves |= i && ivar->offset_bits < ivar[-1].offset_bits;
	}
	if (!moves)
		return NULL;
	GString *names = g_string_new(NULL);
	for (guint i = 0; i < ivars->len; i++) {
		const char *name = g_array_index(ivars, struct member, i).name;
		if (name)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	return g_string_free(names, false);
}
