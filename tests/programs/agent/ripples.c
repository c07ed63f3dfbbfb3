// Usage: ripples ROUNDS
// Grows in rounds, each of which frees a large temporary block, and then frees everything.
#include <stdlib.h>

#define NODES_PER_ROUND 2000

struct node {
	struct node *next;
	char text[104];
};

static void *volatile scratch;

int main(int argc, char **argv)
{
	struct node *list = NULL;
	for (int round = 1; argc == 2 && round <= atoi(argv[1]); round++) {
		for (int count = 0; count < NODES_PER_ROUND; count++) {
			struct node *node = calloc(1, sizeof *node);
			node->next = list;
			list = node;
			scratch = malloc(8);
			free(scratch);
		}
		scratch = malloc(sizeof *list * NODES_PER_ROUND * round / 32);
		free(scratch);
	}
	for (struct node *next; list; list = next) {
		next = list->next;
		free(list);
	}
	return 0;
}
