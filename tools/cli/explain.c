#include "report/explain.h"
#include "analysis/size_text.h"
#include "apple/isa.h"
#include "apple/tagged_pointer.h"
#include "apple/word_text.h"
#include "base/failure.h"
#include "cli/command.h"

#include <stdlib.h>

enum subject {
	SUBJECT_SIZE,
	SUBJECT_ISA,
	SUBJECT_POINTER
};

// arm64 has had two tagged layouts. A platform without a set is not offered for that subject.
static const struct platform {
	const char *name;
	unsigned isa_set;
	unsigned tagged_set;
} platforms[] = {
        {"x86_64", ISA_X86_64, TAGGED_LSB},
        {"arm64", ISA_ARM64, TAGGED_SPLIT | TAGGED_MSB},
        {"arm64e", ISA_ARM64E, TAGGED_SPLIT | TAGGED_MSB},
        {"macos", ISA_X86_64 | ISA_ARM64E, TAGGED_LSB | TAGGED_SPLIT},
        {"ios", ISA_ARM64 | ISA_ARM64E, TAGGED_SPLIT | TAGGED_MSB},
        {"simulator", ISA_X86_64 | ISA_ARM64E, TAGGED_SPLIT | TAGGED_MSB},
        {"lsb", 0, TAGGED_LSB},
        {"msb", 0, TAGGED_MSB},
        {"split", 0, TAGGED_SPLIT},
        {"libobjc2", 0, TAGGED_LIBOBJC2},
};

static const struct {
	const char *spelling, *name;
} spellings[] = {
        {"x86-64", "x86_64"}, {"amd64", "x86_64"},  {"intel", "x86_64"},
        {"aarch64", "arm64"}, {"apple-ios", "ios"}, {"apple-macos", "macos"},
};

static struct {
	char *platform, *key, *tags;
} given;

static const GOptionEntry entries[] = {
        {"platform", 0, 0, G_OPTION_ARG_FILENAME, &given.platform,
         "Only this allocator, architecture or tagged layout", "NAME"},
        {"allocator", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &given.platform, NULL, NULL},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &given.key,
         "The process's objc_debug_taggedpointer_obfuscator", "HEX"},
        {"tags", 0, 0, G_OPTION_ARG_FILENAME, &given.tags,
         "Its objc_debug_tag60_permutations, such as 3,0,6,1,5,2,4", "LIST"},
        {0},
};

static const char *platform_name(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
		if (g_ascii_strcasecmp(given.platform, spellings[i].spelling) == 0)
			return spellings[i].name;
	return given.platform;
}

// 0 on an error.
static unsigned layout_set(enum subject subject, GError **error)
{
	if (!given.platform)
		return subject == SUBJECT_ISA ? ISA_ANY : TAGGED_APPLE;
	const char *names[G_N_ELEMENTS(platforms) + 1] = {0};
	for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++)
		if (subject == SUBJECT_POINTER || platforms[i].isa_set)
			names[i] = platforms[i].name;
	int index = options_choice("--platform", platform_name(), names, error);
	if (index < 0)
		return 0;
	return subject == SUBJECT_ISA ? platforms[index].isa_set : platforms[index].tagged_set;
}

// The runtime's array has an eighth element, which it does not use.
static bool read_tags(uint8_t *tags, GError **error)
{
	g_auto(GStrv) numbers =
	        g_regex_split_simple("\\[[0-7]\\]\\s*=|[\\s,{}()]+", given.tags, G_REGEX_RAW, 0);
	unsigned seen = 0;
	size_t count = 0;
	for (char **number = numbers; *number && count < TAGGED_BASIC_TAGS; number++) {
		char *end = NULL;
		guint64 tag = g_ascii_strtoull(*number, &end, 16);
		if (**number) {
			tags[count++] = (uint8_t)tag;
			seen |= !*end && tag < TAGGED_BASIC_TAGS ? 1U << tag : 0;
		}
	}
	return seen == (1U << TAGGED_BASIC_TAGS) - 1 ||
	       fail(error, "--tags: '%s' is not an order of 0 to 6; write it like 3,0,6,1,5,2,4",
	            given.tags);
}

static bool explain_word(enum subject subject, const char *text, bool json, GError **error)
{
	struct word_explanation word = {.subject = subject == SUBJECT_ISA ? "isa" : "pointer"};
	struct obfuscation obfuscation = {.key_known = given.key, .tags_known = given.tags};
	unsigned set = layout_set(subject, error);
	if (!set || !word_text_parse(text, &word.word, error) ||
	    (given.key && !word_text_parse(given.key, &obfuscation.key, error)) ||
	    (given.tags && !read_tags(obfuscation.tags, error)))
		return false;
	g_autoptr(GPtrArray) decodings =
	        subject == SUBJECT_ISA ? isa_read(word.word, set)
	                               : tagged_pointer_read(word.word, set, &obfuscation);
	word.decodings = decodings;
	(json ? explain_word_json : explain_word_text)(stdout, &word);
	return true;
}

static bool explain_size(const char *text, bool json, GError **error)
{
	struct size_explanation size = {0, allocator_models, ALLOCATOR_MODEL_COUNT};
	if (!size_text_parse(text, &size.requested, error))
		return false;
	if (size.requested > ALLOCATOR_MODEL_MAX_REQUEST)
		return fail(error,
		            "'%s' is more than any address space holds; give at most 2^56 bytes",
		            text);
	if (given.platform) {
		g_autofree char *apple_name = g_strconcat("apple-", given.platform, NULL);
		size.models = allocator_model_find(apple_name);
		if (!size.models)
			size.models = options_model("--platform", given.platform, error);
		size.model_count = 1;
	}
	if (size.models)
		(json ? explain_size_json : explain_size_text)(stdout, &size);
	return size.models != NULL;
}

static int run(const struct options *options, GError **error)
{
	static const char *const subjects[] = {"size", "isa", "pointer", NULL};
	static const char *const formats[] = {"text", "json", NULL};
	int subject = options_choice("explain", options->arguments[0], subjects, error);
	if (subject < 0)
		return EXIT_ERROR;
	int json =
	        options->format ? options_choice("--format", options->format, formats, error) : 0;
	if (json < 0)
		return EXIT_ERROR;
	if (subject != SUBJECT_POINTER && (given.key || given.tags)) {
		fail(error, "--key and --tags apply only to explain pointer");
		return EXIT_ERROR;
	}
	// "20 MiB" and a debugger's line need no quotes.
	g_autofree char *text = g_strjoinv(" ", options->arguments + 1);
	bool done = subject == SUBJECT_SIZE ? explain_size(text, json, error)
	                                    : explain_word(subject, text, json, error);
	return done ? EXIT_SUCCESS : EXIT_ERROR;
}

const struct command explain_command = {
        .name = "explain",
        .arguments = "size N | isa HEX | pointer HEX",
        .summary = "Show a size's cost on each allocator, or decode an isa or a tagged pointer",
        .examples = "  heapslack explain size 4104\n"
                    "  heapslack explain isa 0x001d8001000011d9 --platform x86_64\n"
                    "  heapslack explain pointer 0x527 --format json\n"
                    "  heapslack explain pointer 0x91f75f31d1a0f417 --key 0x21f75f31d1a0f405\n",
        .min_arguments = 2,
        .max_arguments = -1,
        .shared_options = OPTION_FORMAT,
        .entries = entries,
        .run = run,
};
