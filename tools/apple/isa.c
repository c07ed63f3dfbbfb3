#include "apple/isa.h"

#include <inttypes.h>

#define CLASS_SHIFT 3

struct isa_layout {
	const char *name;
	const char *used_on;
	uint8_t magic_value;
	struct bit_field has_cxx_dtor, class, magic, weakly_referenced, unused, extra_rc;
};

// In the order of enum isa_layout_set. has_sidetable_rc is the bit below extra_rc.
static const struct isa_layout layouts[] = {
        {"x86_64", "Intel Macs", 0x3b, {2, 1}, {3, 44}, {47, 6}, {53, 1}, {54, 1}, {56, 8}},
        {"arm64",
         "arm64 without pointer authentication",
         0x1a,
         {2, 1},
         {3, 33},
         {36, 6},
         {42, 1},
         {43, 1},
         {45, 19}},
        {"arm64e", "arm64e and the arm64 simulator", 0, {0}, {3, 52}, {0}, {2, 1}, {0}, {56, 8}},
};

static const struct isa_layout *const macos_addresses = &layouts[0];
static const struct isa_layout *const ios_addresses = &layouts[1];

static uint64_t class_of(const struct isa_layout *layout, uint64_t isa)
{
	return bit_field_value(layout->class, isa) << CLASS_SHIFT;
}

static bool fits(const struct isa_layout *layout, uint64_t isa)
{
	if (isa & 1)
		return bit_field_value(layout->magic, isa) == layout->magic_value;
	return isa != 0 && class_of(layout, isa) == isa;
}

static void add_class(struct decoding *decoding, const struct isa_layout *layout, uint64_t isa)
{
	struct fact class = {"class", FACT_HEX, layout->class, (int64_t)class_of(layout, isa), ""};
	g_array_append_val(decoding->facts, class);
	if (layout->magic.count || class_of(ios_addresses, isa) == class_of(layout, isa))
		return;
	decoding_add_number(decoding, "class_on_macos", FACT_HEX,
	                    (int64_t)class_of(macos_addresses, isa));
	decoding_add_number(decoding, "class_on_ios", FACT_HEX,
	                    (int64_t)class_of(ios_addresses, isa));
	decoding_add_note(decoding,
	                  "The class bits include a signature, which each system's mask drops.");
}

static void read_raw(struct decoding *decoding, const struct isa_layout *layout, uint64_t isa)
{
	add_class(decoding, layout, isa);
	if (!decoding->plausible) {
		decoding->summary =
		        g_strdup("not an isa: neither packed nor the address of a class");
		return;
	}
	decoding->summary = g_strdup_printf("raw pointer to the class or metaclass at 0x%" PRIx64
	                                    "; the mask changes nothing",
	                                    isa);
	decoding_add_note(decoding,
	                  "A class's own isa is like this, and leads to its metaclass. A raw isa "
	                  "holds no retain count.");
}

// Up to objc4-787.1 the field left out the first reference.
static char *add_retain_count(struct decoding *decoding, int64_t extra_rc, bool side_table)
{
	bool only_older = extra_rc == 0 && !side_table;
	decoding_add_number(decoding, "retain_count", FACT_NUMBER, extra_rc + only_older);
	decoding_add_number(decoding, "retain_count_before_818", FACT_NUMBER, extra_rc + 1);
	if (only_older)
		decoding_add_note(decoding,
		                  "extra_rc 0 dates this before objc4-818.2. From then on, it "
		                  "means that the object is being freed.");
	else
		decoding_add_note(decoding,
		                  "From objc4-818.2 extra_rc is the retain count; before, it was "
		                  "one less.");
	if (side_table)
		decoding_add_note(decoding,
		                  "The rest of the count is in the runtime's side table.");
	return g_strdup_printf("retain count %s%" PRId64, side_table ? "at least " : "",
	                       extra_rc + only_older);
}

static void read_packed(struct decoding *decoding, const struct isa_layout *layout, uint64_t isa)
{
	struct bit_field side_table_bit = {layout->extra_rc.low - 1, 1};
	decoding_add_field(decoding, "has_assoc", FACT_NUMBER, (struct bit_field){1, 1}, isa);
	decoding_add_field(decoding, "has_cxx_dtor", FACT_NUMBER, layout->has_cxx_dtor, isa);
	add_class(decoding, layout, isa);
	decoding_add_field(decoding, "magic", FACT_HEX, layout->magic, isa);
	decoding_add_field(decoding, "weakly_referenced", FACT_NUMBER, layout->weakly_referenced,
	                   isa);
	decoding_add_field(decoding, "unused", FACT_NUMBER, layout->unused, isa);
	bool side_table =
	        decoding_add_field(decoding, "has_sidetable_rc", FACT_NUMBER, side_table_bit, isa);
	uint64_t extra_rc =
	        decoding_add_field(decoding, "extra_rc", FACT_NUMBER, layout->extra_rc, isa);
	if (!decoding->plausible) {
		decoding->summary = g_strdup_printf(
		        "not an isa of this platform, whose magic is 0x%x", layout->magic_value);
		return;
	}
	g_autofree char *count = add_retain_count(decoding, (int64_t)extra_rc, side_table);
	decoding->summary = g_strdup_printf("non-pointer isa, class 0x%" PRIx64 ", %s",
	                                    class_of(layout, isa), count);
	if (!layout->magic.count)
		decoding_add_note(decoding, "This layout has no magic, so any odd word fits it.");
}

GPtrArray *isa_read(uint64_t isa, unsigned layout_set)
{
	unsigned fitting = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		fitting |= layout_set & (unsigned)fits(&layouts[i], isa) << i;

	GPtrArray *decodings = decoding_list_new();
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
		if (!((fitting ? fitting : layout_set) & 1U << i))
			continue;
		struct decoding *decoding =
		        decoding_add(decodings, layouts[i].name, layouts[i].used_on);
		decoding->plausible = fitting != 0;
		if (decoding_add_field(decoding, "nonpointer", FACT_NUMBER,
		                       (struct bit_field){0, 1}, isa))
			read_packed(decoding, &layouts[i], isa);
		else
			read_raw(decoding, &layouts[i], isa);
	}
	return decodings;
}
