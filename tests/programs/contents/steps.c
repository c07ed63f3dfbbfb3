// Climbs to its peak in steps, and then at once gives every tag a text of its own. Its blocks of
// many sizes make it worth copying.
#include <stdio.h>
#include <stdlib.h>

enum {
	STEPS = 5,
	TAGS_PER_STEP = 8000,
	TEXT_BYTES = 40,
	SIZES = 2000,
};

struct Tag {
	struct Tag *next;
	char *kind;
};

struct Tag *tags;
void *sized[SIZES];
static void *volatile scratch;

int main(void)
{
	for (int i = 0; i < SIZES; i++)
		sized[i] = calloc(1, (size_t)i + 1);
	for (int step = 1; step <= STEPS; step++) {
		for (int i = 0; i < TAGS_PER_STEP; i++) {
			struct Tag *tag = malloc(sizeof(*tag));
			*tag = (struct Tag){tags, malloc(TEXT_BYTES)};
			snprintf(tag->kind, TEXT_BYTES, "%0*d", TEXT_BYTES - 1, i % 50);
			tags = tag;
		}
		scratch = malloc((size_t)step * TAGS_PER_STEP * TEXT_BYTES);
		free(scratch);
	}
	for (struct Tag *next; tags; tags = next) {
		next = tags->next;
		snprintf(tags->kind, TEXT_BYTES, "%p", (void *)tags);
		free(tags);
	}
	return 0;
}
