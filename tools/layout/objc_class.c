#include "layout/objc_class.h"

#include "base/order.h"
#include "layout/layout.h"
#include "layout/objc_encoding.h"

#include <string.h>

#define MAX_ASSUMED_ALIGNMENT 16

// It takes all the room up to the next ivar, and the strictest alignment that its place allows.
static struct member opaque_member(struct profile *profile, const struct objc_ivar *ivar,
                                   uint64_t end, uint64_t instance_bytes)
{
	g_autofree char *declaration = g_strdup_printf("%s (of an unknown type)", ivar->name);
	uint64_t multiples = ivar->offset | instance_bytes | MAX_ASSUMED_ALIGNMENT;
	return (struct member){
	        .name = profile_intern(profile, ivar->name),
	        .declaration = profile_intern(profile, declaration),
	        .offset_bits = (uint64_t)ivar->offset * 8,
	        .size_bits = (end - ivar->offset) * 8,
	        .alignment = (uint32_t)(multiples & -multiples),
	        .elements = 1,
	};
}

// An encoding says nothing of packing, so what it claims is checked against the real offsets.
static struct member ivar_member(struct profile *profile, const struct objc_ivar *ivar,
                                 uint64_t end, uint64_t instance_bytes)
{
	struct member member;
	if (!objc_encoding_parse(profile, ivar->name, ivar->encoding, &member))
		return opaque_member(profile, ivar, end, instance_bytes);
	member.offset_bits = (uint64_t)ivar->offset * 8 + member.offset_bits % 8;
	bool fits = member.unit_bytes ? member.offset_bits + member.size_bits <= instance_bytes * 8
	                              : member.size_bits <= (end - ivar->offset) * 8 &&
	                                        ivar->offset % member.alignment == 0;
	return fits ? member : opaque_member(profile, ivar, end, instance_bytes);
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
	for (size_t i = 0; i < count && ivars[i].offset <= class->size; i++) {
		bool last = i + 1 == count;
		uint64_t end = last ? class->size : MIN(ivars[i + 1].offset, class->size);
		struct member member = ivar_member(profile, &ivars[i], end, class->size);
		if (member.unit_bytes && member.size_bits == 0)
			continue;
		if (class->members->len == 0 && member.offset_bits == 0 && member.size_bits == 64)
			member.role = MEMBER_VTABLE;
		else if (last && member.elements == 0)
			member.role = MEMBER_FLEXIBLE;
		g_array_append_val(class->members, member);
	}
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
	for (uint32_t i = 0; i < members->len; i++)
		class->alignment = MAX(class->alignment, layout_member(class, i)->alignment);
	// libobjc2 and class_addIvar leave out the tail padding.
	if (instance_bytes % class->alignment != 0)
		class->alignment = 1;
	return class;
}

const struct type *objc_class_superclass(const struct type *class)
{
	if (layout_member_count(class) == 0 || layout_member(class, 0)->role != MEMBER_BASE)
		return NULL;
	return layout_member(class, 0)->type;
}
