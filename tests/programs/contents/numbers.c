// Arrays of numbers that differ, though each begins with what looks like the text "A".
#include <stdlib.h>

#define ARRAYS 200
#define LENGTH 3000
#define CAPACITY 4000

struct array {
	int *numbers;
	size_t length;
	size_t capacity;
};

struct array *arrays[ARRAYS];

int main(void)
{
	for (int i = 0; i < ARRAYS; i++) {
		struct array *array = arrays[i] = malloc(sizeof(*array));
		*array = (struct array){calloc(CAPACITY, sizeof(int)), LENGTH, CAPACITY};
		for (int k = 0; k < LENGTH; k++)
			array->numbers[k] = k ? (int)mrand48() : 'A';
	}
	return 0;
}
