#include "analysis/pricing.h"
#include "layout/objc_class.h"
#include "layout/objc_encoding.h"
#include "layout/reorder.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define SEED 5

#define IVAR(ivar, type, at) \
	{ \
		.name = ivar, .encoding = type, .offset = at \
	}

static const struct {
	const char *encoding;
	uint64_t bits;
	const char *declaration;
} encodings[] = {
        {"Q", 64, "unsigned long x"},
        {"r*", 64, "const char *x"},
        {"@\"NSString\"", 64, "NSString *x"},
        {"@\"<NSCopying>\"", 64, "id<NSCopying> x"},
        {"@?", 64, "void (^x)()"},
        {"@?<v@?i>", 64, "void (^x)(int)"},
        {"@?<@\"Key\"@?*@?<c@?>>", 64, "Key *(^x)(char *, char (^)())"},
        {"^?", 64, "void (*x)()"},
        {"^^{node}", 64, "struct node **x"},
        {"^[4i]", 64, "int (*x)[4]"},
        {"[2[3^v]]", 384, "void *x[2][3]"},
        {"{_NSRange=\"location\"Q\"length\"Q}", 128, "struct _NSRange x"},
        {"{pair=cd}", 128, "struct pair x"},
        {"{?=\"a\"@\"b\"@\"B\"\"c\"c}", 192, "struct { id a; B *b; char c; } x"},
        {"(?=\"i\"i\"text\"[5c])", 64, "union { int i; char text[5]; } x"},
        {"{?=\"a\"b0I1\"b\"b1I2}", 32, "struct { unsigned int a:1; unsigned int b:2; } x"},
        {"b67C3", 3, "unsigned char x:3"},
        {"jd", 128, "_Complex double x"},
        {"Ai", 32, "_Atomic int x"},
        {"![16,16f]", 128, "float x __attribute__((vector_size(16)))"},
};

static void encodings_give_sizes_and_declarations(void)
{
	g_autoptr(Profile) profile = profile_new();
	for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
		struct member member;
		g_assert_true(objc_encoding_parse(profile, "x", encodings[i].encoding, &member));
		g_assert_cmpstr(member.declaration, ==, encodings[i].declaration);
		g_assert_cmpuint(member.size_bits, ==, encodings[i].bits);
	}
}

// The encoding is that of an ivar at 16, between a char at 8 and another at 40.
static const struct type *class_around(struct profile *profile, const char *encoding)
{
	struct objc_ivar ivars[] = {IVAR("isa", "#", 0), IVAR("a", "c", 8), IVAR("x", encoding, 16),
	                            IVAR("b", "c", 40)};
	return objc_class_add(profile, "Thing", 48, NULL, ivars, G_N_ELEMENTS(ivars));
}

static void unknown_encodings_are_opaque(void)
{
	g_autofree char *deep = g_strnfill(100000, '^');
	const char *unknown[] = {"",
	                         "?",
	                         "v",
	                         "Z",
	                         "{cut=ii",
	                         "{unsized}",
	                         "[99i]",
	                         "b3",
	                         "ii",
	                         deep,
	                         "[268435456[268435456[268435456d]]]"};
	g_autoptr(Profile) profile = profile_new();
	struct layouts *layouts = layouts_new();
	for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++) {
		const struct type *class = class_around(profile, unknown[i]);
		g_assert_cmpuint(layout_member(class, 2)->size_bits / 8, ==, 24);
		g_assert_cmpuint(layout_padding_bytes(layouts, class), ==, 14);
	}
	layouts_free(layouts);
}

static void damaged_encodings_stay_inside_their_ivar(void)
{
	static const char codes[] = "{}()[]^@\"=b!,0149?cdjr";
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	g_autoptr(Profile) profile = profile_new();
	struct layouts *layouts = layouts_new();
	for (size_t round = 0; round < 20000; round++) {
		g_autofree char *encoding =
		        g_strdup(encodings[round % G_N_ELEMENTS(encodings)].encoding);
		for (size_t changes = 1 + round % 2; changes > 0; changes--)
			encoding[g_rand_int(random) % strlen(encoding)] =
			        codes[g_rand_int(random) % strlen(codes)];
		const struct type *class = class_around(profile, encoding);
		g_assert_cmpuint(layout_member(class, 2)->size_bits / 8, <=, 24);
		g_assert_cmpuint(reorder_best(layouts, class)->size, <=, 48);
	}
	layouts_free(layouts);
}

// As libobjc2 lays out three ints: not rounded, behind an 8-byte header.
static void apple_rounds_an_instance_to_words(void)
{
	g_autoptr(Profile) profile = profile_new();
	struct objc_ivar ivars[] = {IVAR("isa", "#", 0), IVAR("age", "i", 8), IVAR("num", "i", 12),
	                            IVAR("sex", "i", 16)};
	struct typing typing = {.type = objc_class_add(profile, "JZBoy", 20, NULL, ivars, 4)};
	struct bucket bucket = {.min_requested = 28,
	                        .max_requested = 28,
	                        .typing = &typing,
	                        .header_bytes = 8,
	                        .blocks[VIEW_PEAK] = 1,
	                        .slack_bytes = 12,
	                        .overhead_bytes = 8};
	struct layouts *layouts = layouts_new();
	struct figures measured = pricing_figures(layouts, &bucket, VIEW_PEAK, NULL);
	struct figures apple =
	        pricing_figures(layouts, &bucket, VIEW_PEAK, allocator_model_find("apple-ios"));
	layouts_free(layouts);
	g_assert_cmpint(measured.slack16_bytes, ==, 12);
	g_assert_cmpint(measured.padding_bytes, ==, 0);
	g_assert_cmpint(apple.requested_bytes, ==, 24);
	g_assert_cmpint(apple.padding_bytes, ==, 4);
	g_assert_cmpint(apple.footprint_bytes, ==, 32);
}

static void ivars_say_what_they_hold_and_can_be_edited(void)
{
	g_autoptr(Profile) profile = profile_new();
	struct objc_ivar ivars[] = {IVAR("isa", "#", 0), IVAR("count", "Q", 8),
	                            IVAR("name", "@\"NSString<NSCopying>\"", 16),
	                            IVAR("next", "^{node}", 24), IVAR("done", "B", 32)};
	const struct type *class =
	        objc_class_add(profile, "Job", 40, NULL, ivars, G_N_ELEMENTS(ivars));
	g_assert_cmpint(layout_member(class, 1)->value, ==, VALUE_UNSIGNED);
	g_assert_cmpint(layout_member(class, 2)->value, ==, VALUE_POINTER);
	g_assert_cmpint(layout_member(class, 4)->value, ==, VALUE_BOOL);
	g_assert_cmpstr(layout_member(class, 2)->target, ==, "NSString");
	g_assert_cmpstr(layout_member(class, 3)->target, ==, "node");
	struct member_edit edits[] = {{1, EDIT_NARROW, 2}, {3, EDIT_DROP, 0}};
	struct layouts *layouts = layouts_new();
	g_assert_cmpuint(reorder_edited_bytes(layouts, class, edits, G_N_ELEMENTS(edits)), ==, 24);
	layouts_free(layouts);
}

// The runtime leaks while it loads Foundation.
const char *__lsan_default_suppressions(void)
{
	return "leak:libobjc";
}

static void *foundation;

#define RUNTIME(result, function, ...) ((result(*)())dlsym(foundation, #function))(__VA_ARGS__)

static const struct type *runtime_class(struct profile *profile, void *class)
{
	if (!class)
		return NULL;
	const struct type *superclass =
	        runtime_class(profile, RUNTIME(void *, class_getSuperclass, class));
	unsigned count = 0;
	void **list = RUNTIME(void **, class_copyIvarList, class, &count);
	g_autofree struct objc_ivar *ivars = g_new(struct objc_ivar, count);
	for (unsigned i = 0; i < count; i++) {
		ivars[i] =
		        (struct objc_ivar)IVAR(RUNTIME(const char *, ivar_getName, list[i]),
		                               RUNTIME(const char *, ivar_getTypeEncoding, list[i]),
		                               RUNTIME(ptrdiff_t, ivar_getOffset, list[i]));
		struct member member;
		if (!objc_encoding_parse(profile, ivars[i].name, ivars[i].encoding, &member))
			g_test_fail_printf("%s is opaque: %s", ivars[i].name, ivars[i].encoding);
	}
	free(list);
	return objc_class_add(profile, RUNTIME(const char *, class_getName, class),
	                      RUNTIME(size_t, class_getInstanceSize, class), superclass, ivars,
	                      count);
}

// Placing the parsed ivars one after another must give the compiler's own offsets and size.
static void every_foundation_class_adds_up(void)
{
	foundation = dlopen("libgnustep-base.so", RTLD_NOW);
	g_assert_nonnull(foundation);
	int count = RUNTIME(int, objc_getClassList, NULL, 0);
	g_autofree void **classes = g_new(void *, count);
	RUNTIME(int, objc_getClassList, classes, count);
	g_assert_cmpint(count, >, 500);
	g_autoptr(Profile) profile = profile_new();
	for (int i = 0; i < count; i++) {
		const struct type *class = runtime_class(profile, classes[i]);
		if (!reorder_is_predictable(class))
			g_test_fail_printf("%s does not add up", class->name);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/objc/encodings", encodings_give_sizes_and_declarations);
	g_test_add_func("/objc/unknown-encodings", unknown_encodings_are_opaque);
	g_test_add_func("/objc/damaged-encodings", damaged_encodings_stay_inside_their_ivar);
	g_test_add_func("/objc/apple-words", apple_rounds_an_instance_to_words);
	g_test_add_func("/objc/ivar-facts", ivars_say_what_they_hold_and_can_be_edited);
	g_test_add_func("/objc/foundation", every_foundation_class_adds_up);
	return g_test_run();
}
