#include "apple/tagged_pointer.h"

#include "apple/payload.h"

#include <inttypes.h>

enum {
	TAG_STRING = 2,
	TAG_NUMBER = 3,
	TAG_EXTENDED = 7,
	FIRST_EXTENDED_TAG = 8,
	TAG_CONSTANT_STRING = 136,
};

struct tagged_layout {
	const char *name;
	const char *used_on;
	struct bit_field flag, tag, payload, extended_tag, extended_payload;
	uint64_t spared_bits; // by the key
};

// In the order of enum tagged_layout_set.
static const struct tagged_layout layouts[] = {
        {"lsb", "Intel Macs", {0, 1}, {1, 3}, {4, 60}, {4, 8}, {12, 52}, 1},
        {"msb",
         "the Intel simulator, and arm64 before objc4-818.2",
         {63, 1},
         {60, 3},
         {0, 60},
         {52, 8},
         {0, 52},
         UINT64_C(1) << 63},
        {"split",
         "arm64 from objc4-818.2",
         {63, 1},
         {0, 3},
         {3, 60},
         {55, 8},
         {3, 52},
         UINT64_C(3) << 62 | 7},
};

static const struct tagged_layout *const split_layout = &layouts[2];

static const struct {
	uint16_t first, last;
	const char *name;
} tag_names[] = {
        {0, 0, "NSAtom"},
        {TAG_STRING, TAG_STRING, "NSString"},
        {TAG_NUMBER, TAG_NUMBER, "NSNumber"},
        {4, 4, "NSIndexPath"},
        {5, 5, "NSManagedObjectID"},
        {6, 6, "NSDate"},
        {8, 11, "Photos object"},
        {12, 15, "XPC object"},
        {16, 16, "NSColor"},
        {17, 17, "UIColor"},
        {18, 18, "CGColor"},
        {19, 19, "NSIndexSet"},
        {20, 20, "NSMethodSignature"},
        {21, 21, "UTTypeRecord"},
        {22, 25, "Foundation object"},
        {26, 26, "CGRegion"},
        {TAG_CONSTANT_STRING, TAG_CONSTANT_STRING, "constant CFString"},
};

static const char *tag_name(uint64_t tag)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tag_names); i++)
		if (tag >= tag_names[i].first && tag <= tag_names[i].last)
			return tag_names[i].name;
	return NULL;
}

static bool is_never_obfuscated(const struct tagged_layout *layout, uint64_t pointer)
{
	return layout == split_layout && (pointer & layout->spared_bits) == layout->spared_bits;
}

static uint64_t unscramble(const struct tagged_layout *layout, uint64_t pointer,
                           const struct obfuscation *obfuscation)
{
	if (is_never_obfuscated(layout, pointer))
		return pointer;
	uint64_t word = pointer ^ (obfuscation->key & ~layout->spared_bits);
	uint64_t stored = bit_field_value(layout->tag, word);
	for (uint64_t tag = 0;
	     layout == split_layout && obfuscation->tags_known && tag < TAGGED_BASIC_TAGS; tag++)
		if (obfuscation->tags[tag] == stored)
			return word - stored + tag;
	return word;
}

// Words for the value, or NULL when that class never has such a payload.
static char *describe(struct reading *reading, uint64_t tag, int64_t payload)
{
	struct tagged_number number;
	char text[TAGGED_STRING_BYTES];
	if (tag == TAG_NUMBER) {
		if (!payload_number(payload, &number))
			return NULL;
		reading_add_text(reading, "number_type", number.type);
		reading_add_number(reading, "value", FACT_NUMBER, number.value);
		return g_strdup_printf("NSNumber, %s, %" PRId64, number.type, number.value);
	}
	if (tag == TAG_STRING) {
		if (!payload_string(payload, text))
			return NULL;
		reading_add_text(reading, "value", text);
		return g_strdup_printf("NSString, \"%s\"", text);
	}
	return g_strdup(tag_name(tag));
}

// The key restores a split pointer's payload but not its tag, so say what else it could be.
static void add_other_classes(struct reading *reading, uint64_t tag, int64_t payload)
{
	struct tagged_number number;
	char text[TAGGED_STRING_BYTES];
	if (tag != TAG_NUMBER && payload_number(payload, &number))
		reading_add_number(reading, "value_if_number", FACT_NUMBER, number.value);
	if (tag != TAG_STRING && payload_string(payload, text))
		reading_add_text(reading, "value_if_string", text);
	reading_add_note(reading,
	                 "With a key, tags 0 to 6 are shuffled too, so the class may be another. "
	                 "Pass objc_debug_tag60_permutations as --tags.");
}

static void summarize(struct reading *reading, const char *value, bool maybe_obfuscated)
{
	reading->plausible = value != NULL;
	reading_add_number(reading, "may_be_obfuscated", FACT_FLAG, maybe_obfuscated);
	if (value)
		reading->summary = g_strconcat("tagged ", value, NULL);
	else if (maybe_obfuscated)
		reading->summary = g_strdup(
		        "tagged, but probably obfuscated: it cannot be decoded without the key");
	else
		reading->summary = g_strdup("tagged, but no known class has this tag and payload");
	if (maybe_obfuscated)
		reading_add_note(reading, "The value may be obfuscated (objc4-750 and later). Pass "
		                          "objc_debug_taggedpointer_obfuscator as --key.");
}

static void read_tagged(struct reading *reading, const struct tagged_layout *layout,
                        uint64_t pointer, const struct obfuscation *obfuscation)
{
	uint64_t word = unscramble(layout, pointer, obfuscation);
	reading_add_field(reading, "tagged", FACT_FLAG, layout->flag, word);
	if (word != pointer)
		reading_add_number(reading, "decoded", FACT_HEX, (int64_t)word);
	uint64_t tag = reading_add_field(reading, "tag", FACT_NUMBER, layout->tag, word);
	bool extended = tag == TAG_EXTENDED;
	if (extended) {
		tag = FIRST_EXTENDED_TAG + reading_add_field(reading, "extended_tag", FACT_NUMBER,
		                                             layout->extended_tag, word);
		reading_add_number(reading, "tag_index", FACT_NUMBER, (int64_t)tag);
	}
	struct bit_field payload_bits = extended ? layout->extended_payload : layout->payload;
	reading_add_field(reading, "payload", FACT_HEX, payload_bits, word);

	int64_t payload = bit_field_signed(payload_bits, word);
	g_autofree char *value = describe(reading, tag, payload);
	if (value)
		reading_add_text(reading, "class", tag_name(tag));
	if (layout == split_layout && !extended && obfuscation->key && !obfuscation->tags_known)
		add_other_classes(reading, tag, payload);
	summarize(reading, value, !obfuscation->key_known && !is_never_obfuscated(layout, pointer));
}

// The runtime only reserves the bits. These are GNUstep base's uses of them.
static void read_small_object(struct reading *reading, uint64_t pointer)
{
	static const char *const uses[8] = {
	        NULL,       "NSNumber, integer", "NSNumber, double", "NSNumber, double",
	        "NSString", "NSNumber, float"};
	const struct bit_field payload_bits = {3, 61};
	reading_add_number(reading, "tagged", FACT_FLAG, true);
	uint64_t tag =
	        reading_add_field(reading, "tag", FACT_NUMBER, (struct bit_field){0, 3}, pointer);
	reading_add_field(reading, "payload", FACT_HEX, payload_bits, pointer);
	if (tag == 1)
		reading_add_number(reading, "value", FACT_NUMBER,
		                   bit_field_signed(payload_bits, pointer));
	summarize(reading, uses[tag], false);
}

static int compare_plausibility(gconstpointer left, gconstpointer right)
{
	const struct reading *const *a = left;
	const struct reading *const *b = right;
	return (*b)->plausible - (*a)->plausible;
}

GPtrArray *tagged_pointer_read(uint64_t pointer, unsigned layout_set,
                               const struct obfuscation *obfuscation)
{
	GPtrArray *readings = reading_list_new();
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if ((layout_set & 1U << i) && bit_field_value(layouts[i].flag, pointer))
			read_tagged(reading_add(readings, layouts[i].name, layouts[i].used_on),
			            &layouts[i], pointer, obfuscation);
	if ((layout_set & TAGGED_LIBOBJC2) && (pointer & 7))
		read_small_object(reading_add(readings, "libobjc2", "GNUstep's runtime"), pointer);
	if (readings->len == 0) {
		struct reading *reading = reading_add(readings, "plain", "no tag bit is set");
		reading_add_number(reading, "tagged", FACT_FLAG, false);
		reading->plausible = true;
		reading->summary =
		        g_strdup(pointer ? "not tagged: an ordinary address" : "not tagged: nil");
	}
	g_ptr_array_sort(readings, compare_plausibility);
	return readings;
}
