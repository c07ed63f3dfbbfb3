#include "apple/tagged_pointer.h"

#include "apple/payload.h"

#include <inttypes.h>
#include <math.h>

enum {
	TAG_STRING = 2,
	TAG_NUMBER = 3,
	TAG_INDEX_PATH = 4,
	TAG_DATE = 6, // under GNUstep too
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
        {TAG_INDEX_PATH, TAG_INDEX_PATH, "NSIndexPath"},
        {5, 5, "NSManagedObjectID"},
        {TAG_DATE, TAG_DATE, "NSDate"},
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

static char *describe_date(struct decoding *decoding, double seconds)
{
	const double unix_seconds_in_2001 = 978307200;
	g_autoptr(GDateTime) date = fabs(seconds) < 1e12
	                                    ? g_date_time_new_from_unix_utc(
	                                              (gint64)floor(seconds + unix_seconds_in_2001))
	                                    : NULL;
	g_autofree char *text = date ? g_date_time_format_iso8601(date)
	                             : g_strdup_printf("%g s from 2001", seconds);
	decoding_add_text(decoding, "value", text);
	return g_strconcat("NSDate, ", text, NULL);
}

// Words for the value, or NULL when that class never has such a payload.
static char *describe(struct decoding *decoding, uint64_t tag, int64_t payload)
{
	struct tagged_number number;
	char text[TAGGED_STRING_BYTES];
	if (tag == TAG_NUMBER) {
		if (!payload_number(payload, &number))
			return NULL;
		decoding_add_text(decoding, "number_type", number.type);
		decoding_add_number(decoding, "value", FACT_NUMBER, number.value);
		return g_strdup_printf("NSNumber, %s, %" PRId64, number.type, number.value);
	}
	if (tag == TAG_STRING) {
		if (!payload_string(payload, text))
			return NULL;
		decoding_add_text(decoding, "value", text);
		return g_strdup_printf("NSString, \"%s\"", text);
	}
	if (tag == TAG_DATE)
		return describe_date(decoding, payload_date((uint64_t)payload, 7));
	if (tag == TAG_INDEX_PATH) {
		g_autofree char *path = payload_index_path((uint64_t)payload);
		if (path)
			decoding_add_text(decoding, "value", path);
		return path ? g_strconcat("NSIndexPath, ", path, NULL) : NULL;
	}
	return g_strdup(tag_name(tag));
}

// The key restores a split pointer's payload but not its tag, so say what else it could be.
static void add_other_classes(struct decoding *decoding, uint64_t tag, int64_t payload)
{
	struct tagged_number number;
	char text[TAGGED_STRING_BYTES];
	if (tag != TAG_NUMBER && payload_number(payload, &number))
		decoding_add_number(decoding, "value_if_number", FACT_NUMBER, number.value);
	if (tag != TAG_STRING && payload_string(payload, text))
		decoding_add_text(decoding, "value_if_string", text);
	decoding_add_note(decoding,
	                  "With a key, tags 0 to 6 are shuffled too, so the class may be another. "
	                  "Pass objc_debug_tag60_permutations as --tags.");
}

static void summarize(struct decoding *decoding, const char *value, bool maybe_obfuscated)
{
	decoding->plausible = value != NULL;
	decoding_add_number(decoding, "may_be_obfuscated", FACT_FLAG, maybe_obfuscated);
	if (value)
		decoding->summary = g_strconcat("tagged ", value, NULL);
	else if (maybe_obfuscated)
		decoding->summary = g_strdup(
		        "tagged, but probably obfuscated: it cannot be decoded without the key");
	else
		decoding->summary = g_strdup("tagged, but no known class has this tag and payload");
	if (maybe_obfuscated)
		decoding_add_note(decoding,
		                  "The value may be obfuscated (objc4-750 and later). Pass "
		                  "objc_debug_taggedpointer_obfuscator as --key.");
}

static void read_tagged(struct decoding *decoding, const struct tagged_layout *layout,
                        uint64_t pointer, const struct obfuscation *obfuscation)
{
	uint64_t word = unscramble(layout, pointer, obfuscation);
	decoding_add_field(decoding, "tagged", FACT_FLAG, layout->flag, word);
	if (word != pointer)
		decoding_add_number(decoding, "decoded", FACT_HEX, (int64_t)word);
	uint64_t tag = decoding_add_field(decoding, "tag", FACT_NUMBER, layout->tag, word);
	bool extended = tag == TAG_EXTENDED;
	if (extended) {
		tag = FIRST_EXTENDED_TAG + decoding_add_field(decoding, "extended_tag", FACT_NUMBER,
		                                              layout->extended_tag, word);
		decoding_add_number(decoding, "tag_index", FACT_NUMBER, (int64_t)tag);
	}
	struct bit_field payload_bits = extended ? layout->extended_payload : layout->payload;
	decoding_add_field(decoding, "payload", FACT_HEX, payload_bits, word);

	int64_t payload = bit_field_signed(payload_bits, word);
	g_autofree char *value = describe(decoding, tag, payload);
	if (value)
		decoding_add_text(decoding, "class", tag_name(tag));
	if (layout == split_layout && !extended && obfuscation->key && !obfuscation->tags_known)
		add_other_classes(decoding, tag, payload);
	summarize(decoding, value,
	          !obfuscation->key_known && !is_never_obfuscated(layout, pointer));
}

// The runtime only reserves the bits. These are GNUstep base's uses of them.
static void read_small_object(struct decoding *decoding, uint64_t pointer)
{
	static const char *const uses[8] = {
	        NULL,       "NSNumber, integer", "NSNumber, double", "NSNumber, double",
	        "NSString", "NSNumber, float"};
	const struct bit_field payload_bits = {3, 61};
	decoding_add_number(decoding, "tagged", FACT_FLAG, true);
	uint64_t tag =
	        decoding_add_field(decoding, "tag", FACT_NUMBER, (struct bit_field){0, 3}, pointer);
	decoding_add_field(decoding, "payload", FACT_HEX, payload_bits, pointer);
	if (tag == 1)
		decoding_add_number(decoding, "value", FACT_NUMBER,
		                    bit_field_signed(payload_bits, pointer));
	g_autofree char *date =
	        tag == TAG_DATE ? describe_date(decoding, payload_date(pointer >> 3, 8)) : NULL;
	summarize(decoding, date ?: uses[tag], false);
}

static int compare_plausibility(gconstpointer left, gconstpointer right)
{
	const struct decoding *const *a = left;
	const struct decoding *const *b = right;
	return (*b)->plausible - (*a)->plausible;
}

GPtrArray *tagged_pointer_read(uint64_t pointer, unsigned layout_set,
                               const struct obfuscation *obfuscation)
{
	GPtrArray *decodings = decoding_list_new();
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if ((layout_set & 1U << i) && bit_field_value(layouts[i].flag, pointer))
			read_tagged(decoding_add(decodings, layouts[i].name, layouts[i].used_on),
			            &layouts[i], pointer, obfuscation);
	if ((layout_set & TAGGED_LIBOBJC2) && (pointer & 7))
		read_small_object(decoding_add(decodings, "libobjc2", "GNUstep's runtime"),
		                  pointer);
	if (decodings->len == 0) {
		struct decoding *decoding = decoding_add(decodings, "plain", "no tag bit is set");
		decoding_add_number(decoding, "tagged", FACT_FLAG, false);
		decoding->plausible = true;
		decoding->summary =
		        g_strdup(pointer ? "not tagged: an ordinary address" : "not tagged: nil");
	}
	g_ptr_array_sort(decodings, compare_plausibility);
	return decodings;
}
