#include "layout/objc_class.h"

#include "base/order.h"
#include "layout/layout.h"
#include "layout/objc_encoding.h"
#include "layout/plan.h"

#include <string.h>

#define MAX_ASSUMED_ALIGNMENT 16
#define UNKNOWN_WIDTH " (a bitfield of unknown width)"

static bool has_stated_size(const struct objc_ivar *ivar, uint64_t end)
{
	return ivar->bytes && ivar->alignment && (ivar->alignment & (ivar->alignment - 1)) == 0 &&
	       ivar->bytes <= end - ivar->offset;
}

// Without a stated size it takes all the room up to the next ivar, and the strictest alignment that
// its place allows.
static struct member opaque_member(struct profile *profile, const struct objc_ivar *ivar,
                                   uint64_t end, uint64_t instance_bytes)
{
	g_autofree char *declaration = g_strdup_printf("%s (of an unknown type)", ivar->name);
	uint64_t multiples = ivar->offset | instance_bytes | MAX_ASSUMED_ALIGNMENT;
	bool stated = has_stated_size(ivar, end);
	return (struct member){
	        .name = profile_intern(profile, ivar->name),
	        .declaration = profile_intern(profile, declaration),
	        .offset_bits = (uint64_t)ivar->offset * 8,
	        .size_bits = (stated ? ivar->bytes : end - ivar->offset) * UINT64_C(8),
	        .alignment = stated ? ivar->alignment : (uint32_t)(multiples & -multiples),
	        .elements = 1,
	};
}

static void decorate(struct profile *profile, struct member *member, const char *prefix,
                     const char *suffix)
{
	g_autofree char *text = g_strconcat(prefix, member->declaration, suffix, NULL);
	member->declaration = profile_intern(profile, text);
}

// An encoding says nothing of packing, so what it claims is checked against the real offsets.
static struct member ivar_member(struct profile *profile, const struct objc_ivar *ivar,
                                 uint64_t end, uint64_t instance_bytes)
{
	struct member member;
	if (!objc_encoding_parse(profile, ivar->name, ivar->encoding, &member))
		return opaque_member(profile, ivar, end, instance_bytes);
	member.offset_bits = (uint64_t)ivar->offset * 8 + member.offset_bits % 8;
	if (ivar->is_weak)
		decorate(profile, &member, "__weak ", "");
	bool fits;
	if (member.unit_bytes) {
		fits = member.offset_bits + member.size_bits <= instance_bytes * 8;
	} else if (has_stated_size(ivar, end) && member.size_bits == ivar->bytes * UINT64_C(8)) {
		member.has_alignas = ivar->alignment > member.alignment;
		member.alignment = ivar->alignment;
		fits = true;
	} else {
		fits = member.size_bits <= (end - ivar->offset) * 8 &&
		       ivar->offset % member.alignment == 0 &&
		       !(member.type && has_stated_size(ivar, end));
	}
	return fits ? member : opaque_member(profile, ivar, end, instance_bytes);
}

// clang ends a class whose last ivar is a bitfield with a char:0, to which libobjc2 gives a byte.
static bool is_bitfield_end(const struct objc_ivar *ivar)
{
	return ivar->placed_by_runtime && !*ivar->name && g_str_equal(ivar->encoding, "c");
}

static bool is_integer(const struct member *member)
{
	return member->elements == 1 && !member->unit_bytes && member->size_bits <= 64 &&
	       (member->value == VALUE_SIGNED || member->value == VALUE_UNSIGNED ||
	        member->value == VALUE_BOOL);
}

// Bitfields that share a unit fill it between them: a bit each, and the rest for the last.
static void guess_bitfield(struct profile *profile, struct member *member, uint32_t bit, bool last)
{
	member->unit_bytes = (uint32_t)(member->size_bits / 8);
	member->offset_bits += bit;
	member->size_bits = last ? member->size_bits - bit : 1;
	member->value = VALUE_OTHER;
	member->is_undescribed = true;
	decorate(profile, member, "", UNKNOWN_WIDTH);
}

static void add_superclass(struct type *class, const struct type *superclass)
{
	struct member base = {
	        .name = superclass->name,
	        .declaration = superclass->name,
	        .role = MEMBER_BASE,
	        .size_bits = MIN(superclass->size, class->size) * 8,
	        .alignment = superclass->alignment,
	        .type = superclass,
	        .elements = 1,
	};
	g_array_append_val(class->members, base);
}

static int compare_offsets(gconstpointer left, gconstpointer right)
{
	const struct objc_ivar *a = left;
	const struct objc_ivar *b = right;
	return ORDER(a->offset, b->offset);
}

static void add_ivars(struct profile *profile, struct type *class, const struct objc_ivar *ivars,
                      size_t count)
{
	bool ends_in_bits = count > 1 && is_bitfield_end(&ivars[count - 1]);
	size_t first = 0, next = 0; // the ivars that have this offset
	for (size_t i = 0; i < count - ends_in_bits && ivars[i].offset <= class->size; i++) {
		if (i == next)
			for (first = i; next < count && ivars[next].offset == ivars[i].offset;)
				next++;
		bool last = i + 1 == count;
		bool shares = ivars[i].placed_by_runtime && next - first > 1 && next - first <= 8 &&
		              ivars[first].bytes;
		size_t after = shares ? next : i + 1;
		uint64_t end = after == count ? class->size : MIN(ivars[after].offset, class->size);
		struct member member = ivar_member(profile, &ivars[i], end, class->size);
		if ((shares || (ends_in_bits && i + 2 == count)) && is_integer(&member))
			guess_bitfield(profile, &member, shares ? (uint32_t)(i - first) : 0,
			               i + 1 == after);
		if (member.unit_bytes && member.size_bits == 0)
			continue;
		if (class->members->len == 0 && member.offset_bits == 0 && member.size_bits == 64)
			member.role = MEMBER_VTABLE;
		else if (last && member.elements == 0)
			member.role = MEMBER_FLEXIBLE;
		g_array_append_val(class->members, member);
	}
}

// Classes of older ABIs keep the compiler's offsets, also on libobjc2.
static bool follows_libobjc2(const struct type *class)
{
	struct type trial = *class;
	trial.language = LANGUAGE_GNUSTEP2;
	g_autofree struct plan *plan = plan_new(&trial);
	return plan_is_faithful(plan);
}

struct type *objc_class_add(struct profile *profile, const char *name, uint64_t instance_bytes,
                            const struct type *superclass, const struct objc_ivar *ivars,
                            size_t ivar_count)
{
	g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof *ivars);
	g_array_append_vals(sorted, ivars, ivar_count);
	g_array_sort(sorted, compare_offsets);

	// Member types come before their owner in the profile, so the class is added last.
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
	struct type draft = {.size = instance_bytes, .members = members};
	if (superclass)
		add_superclass(&draft, superclass);
	add_ivars(profile, &draft, (struct objc_ivar *)sorted->data, ivar_count);

	struct type *class = profile_add_type(profile, name, TYPE_OBJC_CLASS);
	g_array_append_vals(class->members, members->data, members->len);
	class->size = instance_bytes;
	class->alignment = 1;
	bool placed_by_runtime = ivar_count
	                                 ? ivars->placed_by_runtime
	                                 : superclass && superclass->language == LANGUAGE_GNUSTEP2;
	if (placed_by_runtime && follows_libobjc2(class)) {
		class->language = LANGUAGE_GNUSTEP2;
		return class;
	}
	for (uint32_t i = 0; i < members->len; i++)
		class->alignment = MAX(class->alignment, layout_member(class, i)->alignment);
	// class_addIvar leaves out the tail padding.
	if (instance_bytes % class->alignment != 0)
		class->alignment = 1;
	return class;
}

static void set_width(struct profile *profile, struct member *member, uint32_t width)
{
	g_autoptr(GString) text = g_string_new(member->declaration);
	g_string_replace(text, UNKNOWN_WIDTH, "", 1);
	g_string_append_printf(text, ":%u", width);
	member->declaration = profile_intern(profile, text->str);
	member->unit_bytes = member->unit_bytes ?: (uint32_t)(member->size_bits / 8);
	member->size_bits = width;
	member->is_undescribed = false;
}

void objc_class_set_widths(struct profile *profile, struct type *class, const uint32_t *widths)
{
	g_autoptr(GArray) copy = g_array_copy(class->members);
	struct member *members = (void *)copy->data;
	for (guint i = 0; i < copy->len; i++)
		if (widths[i] && (members[i].is_undescribed || is_integer(&members[i])))
			set_width(profile, &members[i], widths[i]);
	struct type trial = *class;
	trial.members = copy;
	g_autofree struct plan *plan = plan_new(&trial);
	g_autofree uint32_t *order = plan_present_order(plan);
	g_autofree uint64_t *offsets_bits = g_new(uint64_t, plan->count);
	if (plan_place(plan, order, offsets_bits).size != class->size)
		return;
	for (guint i = 0; i < copy->len; i++) {
		if (offsets_bits[i] / 8 != members[i].offset_bits / 8)
			return;
		members[i].offset_bits = offsets_bits[i];
	}
	memcpy(class->members->data, members, copy->len * sizeof *members);
}

const struct type *objc_class_superclass(const struct type *class)
{
	if (layout_member_count(class) == 0 || layout_member(class, 0)->role != MEMBER_BASE)
		return NULL;
	return layout_member(class, 0)->type;
}
