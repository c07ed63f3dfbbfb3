// Ways in which C programs allocate. Many types share a size, so that size alone cannot tell.
#include "idiom.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define RECORD(name) \
	struct name { \
		long name##_id; \
		double weight; \
		char tag; \
	}

RECORD(local);
RECORD(zeroed);
RECORD(resized);
RECORD(aligned);
RECORD(memaligned);
RECORD(global);
RECORD(static_global);
RECORD(function_static);
RECORD(field);
RECORD(nested_field);
RECORD(deep_field);
RECORD(element);
RECORD(loop_element);
RECORD(wrapped);
RECORD(twice_wrapped);
RECORD(tail_wrapped);
RECORD(factory);
RECORD(tail_factory);
RECORD(out_parameter);
RECORD(void_out_parameter);
RECORD(checked);
RECORD(cleared);
RECORD(behind_header);
RECORD(behind_inline_header);
RECORD(indirect);
RECORD(by_macro);
RECORD(initialised);
RECORD(on_stack);
RECORD(in_table);
RECORD(counted);
RECORD(grown);
RECORD(copied);
RECORD(branch_a);
RECORD(branch_b);
RECORD(retried);
RECORD(in_switch);
RECORD(returned_in_struct);
RECORD(pooled);
RECORD(dynamic_slot);
RECORD(late_cast);
RECORD(const_view);

typedef struct {
	int width, height;
} extent_t;
typedef struct list_node list_node;
struct list_node {
	list_node *next;
	int value;
};
union number {
	long whole;
	double real;
	char text[24];
};
struct message {
	int length;
	char text[];
};
struct old_message {
	int length;
	char text[1];
};
struct polygon {
	size_t count;
	extent_t corners[0];
};
struct packet {
	long sequence, length;
};
struct shape {
	int kind;
	long area;
};
struct circle {
	struct shape shape;
	double radius, angle;
};
struct square {
	struct shape shape;
	float side, skew[3];
};
struct hook {
	struct hook *next, *previous;
};
struct task {
	long priority;
	struct hook hook;
};
struct holder {
	long count;
	struct field *field;
	struct {
		int unused;
		struct nested_field *field;
	} inner;
	struct holder *next;
	struct deep_field *deep;
	struct in_table *table[4];
	struct grown *items;
	struct dynamic_slot **slots;
	void *context;
	char *name;
};
struct size_header {
	size_t bytes, magic;
};
struct arena {
	char *next, *end;
};

struct global *global;
static struct static_global *volatile static_global;
static struct holder holders[2] = {{.next = &holders[1]}};
static struct holder *volatile some_holder = holders;
static void *(*volatile allocate)(size_t) = malloc;

static APART void *xmalloc(size_t bytes)
{
	void *block = malloc(bytes);
	if (!block)
		abort();
	return block;
}

static APART void *xzalloc(size_t bytes)
{
	return memset(xmalloc(bytes), 0, bytes);
}

APART void *tail_malloc(size_t bytes)
{
	return malloc(bytes);
}

APART void *check(void *block)
{
	if (!block)
		exit(1);
	return block;
}

static APART void *sized_malloc(size_t bytes)
{
	struct size_header *header = malloc(sizeof(*header) + bytes);
	header->bytes = bytes;
	KEEP(header);
	return header + 1;
}

static inline void *inline_sized_malloc(size_t bytes)
{
	size_t *words = malloc(2 * sizeof(size_t) + bytes);
	words[0] = bytes;
	return words + 2;
}

APART int allocate_into(void **result, size_t bytes)
{
	*result = malloc(bytes);
	return *result ? 0 : -1;
}

APART char *old_style_malloc(size_t bytes)
{
	char *block = malloc(bytes);
	KEEP(block);
	return block;
}

APART void *arena_take(struct arena *arena, size_t bytes)
{
	if (arena->next + bytes > arena->end) {
		arena->next = malloc(4800);
		arena->end = arena->next + 4800;
	}
	arena->next += bytes;
	return arena->next - bytes;
}

APART struct factory *factory_new(void)
{
	void *block = xmalloc(sizeof(struct factory));
	KEEP(block);
	return block;
}

APART struct tail_factory *tail_factory_new(void)
{
	return malloc(sizeof(struct tail_factory));
}

APART int out_parameter_new(struct out_parameter **result)
{
	*result = malloc(sizeof(**result));
	return !*result;
}

APART void initialise(struct initialised *record)
{
	record->weight = 1;
	KEEP(record);
}

APART struct shape *shape_new(size_t bytes)
{
	struct shape *shape = calloc(1, bytes);
	shape->kind = 1;
	return shape;
}

APART struct hook *task_new(void)
{
	struct task *task = malloc(sizeof(*task));
	task->priority = 1;
	return &task->hook;
}

struct handle {
	struct returned_in_struct *record;
};

APART struct handle handle_new(void)
{
	return (struct handle){xmalloc(sizeof(struct returned_in_struct))};
}

APART void holder_fill(struct holder *holder)
{
	holder->field = malloc(sizeof(*holder->field));
}

APART void holder_grow(struct holder *holder)
{
	void *larger = realloc(holder->items, ++holder->count * sizeof(*holder->items));
	if (larger)
		holder->items = larger;
}

#define NEW(type) ((type *)xmalloc(sizeof(type)))

IDIOM(local, "local")
{
	struct local *record = malloc(sizeof(*record));
	KEEP(record);
}

IDIOM(zeroed, "zeroed")
{
	struct zeroed *record = calloc(1, sizeof(*record));
	KEEP(record);
}

IDIOM(resized, "resized")
{
	struct resized *record = realloc(NULL, sizeof(*record));
	KEEP(record);
}

IDIOM(aligned, "aligned")
{
	struct aligned *record = aligned_alloc(8, sizeof(*record));
	KEEP(record);
}

IDIOM(memaligned, "memaligned")
{
	struct memaligned *record = NULL;
	if (!posix_memalign((void **)&record, 64, sizeof(*record)))
		KEEP(record);
}

IDIOM(global, "global")
{
	global = malloc(sizeof(*global));
}

IDIOM(static_global, "static_global")
{
	static_global = malloc(sizeof(*static_global));
}

IDIOM(function_static, "function_static")
{
	static struct function_static *volatile record;
	if (!record)
		record = malloc(sizeof(*record));
}

IDIOM(field, "field")
{
	holder_fill(some_holder);
	STAY();
}

IDIOM(nested_field, "nested_field")
{
	struct holder *holder = some_holder;
	holder->inner.field = malloc(sizeof(struct nested_field));
}

IDIOM(deep_field, "deep_field")
{
	some_holder->next->deep = malloc(sizeof(struct deep_field));
}

IDIOM(in_table, "in_table")
{
	struct holder *holder = some_holder;
	holder->table[three] = malloc(sizeof(struct in_table));
}

IDIOM(element, "element")
{
	static struct element *table[8];
	table[three] = malloc(sizeof(struct element));
	KEEP(table);
}

IDIOM(loop_element, "loop_element;loop_element *[]")
{
	size_t count = seven;
	struct loop_element **all = malloc(count * sizeof(*all));
	for (size_t i = 0; i < count; i++)
		all[i] = malloc(sizeof(**all));
	KEEP(all);
}

IDIOM(dynamic_slot, "dynamic_slot;dynamic_slot *[]")
{
	struct holder *holder = some_holder;
	holder->slots = calloc(seven, sizeof(*holder->slots));
	STAY();
	holder->slots[three] = malloc(sizeof(struct dynamic_slot));
}

IDIOM(on_stack, "on_stack")
{
	struct {
		int count;
		struct on_stack *first;
	} list = {1, malloc(sizeof(struct on_stack))};
	KEEP(&list);
}

IDIOM(wrapped, "wrapped")
{
	struct wrapped *record = xmalloc(sizeof(*record));
	KEEP(record);
}

IDIOM(twice_wrapped, "twice_wrapped")
{
	struct twice_wrapped *record = xzalloc(sizeof(*record));
	KEEP(record);
}

IDIOM(tail_wrapped, "tail_wrapped")
{
	struct tail_wrapped *record = tail_malloc(sizeof(*record));
	KEEP(record);
}

IDIOM(checked, "checked")
{
	struct checked *record = check(malloc(sizeof(*record)));
	KEEP(record);
}

IDIOM(cleared, "cleared")
{
	struct cleared *record = memset(malloc(sizeof(*record)), 1, sizeof(*record));
	KEEP(record);
}

IDIOM(indirect, "indirect")
{
	struct indirect *record = allocate(sizeof(*record));
	KEEP(record);
}

IDIOM(by_macro, "by_macro")
{
	struct by_macro *record = NEW(struct by_macro);
	KEEP(record);
}

IDIOM(behind_header, "behind_header")
{
	struct behind_header *record = sized_malloc(sizeof(*record));
	KEEP(record);
}

IDIOM(behind_inline_header, "behind_inline_header")
{
	struct behind_inline_header *record = inline_sized_malloc(sizeof(*record));
	KEEP(record);
}

IDIOM(old_style, "pooled")
{
	struct pooled *record = (struct pooled *)old_style_malloc(sizeof(*record));
	KEEP(record);
}

IDIOM(factory, "factory")
{
	KEEP(factory_new());
}

IDIOM(tail_factory, "tail_factory")
{
	KEEP(tail_factory_new());
}

IDIOM(returned_in_struct, "returned_in_struct")
{
	KEEP(handle_new().record);
}

IDIOM(out_parameter, "out_parameter")
{
	void *block = NULL;
	out_parameter_new((struct out_parameter **)&block);
	KEEP(block);
}

IDIOM(void_out_parameter, "void_out_parameter")
{
	struct void_out_parameter *record = NULL;
	allocate_into((void **)&record, sizeof(*record));
	KEEP(record);
}

IDIOM(initialised, "initialised")
{
	initialise(malloc(sizeof(struct initialised)));
	STAY();
}

IDIOM(late_cast, "late_cast")
{
	void *block = malloc(sizeof(struct late_cast));
	if (!block)
		return;
	some_holder->context = block;
	struct late_cast *record = block;
	record->tag = 1;
	KEEP(record);
}

IDIOM(const_view, "const_view")
{
	const struct const_view *const record = calloc(1, sizeof(*record));
	KEEP(record);
}

IDIOM(retried, "retried")
{
	struct retried *record = NULL;
	while (!record)
		record = allocate(sizeof(*record));
	KEEP(record);
}

IDIOM(in_switch, "in_switch")
{
	struct holder *holder = some_holder;
	switch (three) {
	case 0:
		holder->count = 4;
		break;
	case 1:
		holder->name = NULL;
		break;
	case 2:
		holder->next = holder;
		break;
	case 3: {
		struct in_switch *record = malloc(sizeof(*record));
		KEEP(record);
		break;
	}
	case 4:
		holder->deep = NULL;
		break;
	default:
		holder->items = NULL;
	}
}

IDIOM(typedef_only, "extent_t")
{
	extent_t *extent = malloc(sizeof(*extent));
	KEEP(extent);
}

IDIOM(linked_list, "list_node")
{
	list_node *head = NULL;
	for (size_t i = 0; i < seven; i++) {
		list_node *node = malloc(sizeof(*node));
		node->next = head;
		head = node;
	}
	KEEP(head);
}

IDIOM(union, "number")
{
	union number *number = malloc(sizeof(*number));
	KEEP(number);
}

IDIOM(local_type, "inside")
{
	struct inside {
		long a, b, c;
	} *record = malloc(sizeof(*record));
	KEEP(record);
}

IDIOM(array, "counted[]")
{
	struct counted *records = malloc(seven * sizeof(*records));
	KEEP(records);
}

IDIOM(fixed_array, "copied[]")
{
	struct copied *records = calloc(10, sizeof(*records));
	KEEP(records);
}

IDIOM(wrapped_array, "wrapped[]")
{
	struct wrapped *records = xzalloc(seven * sizeof(*records));
	KEEP(records);
}

IDIOM(growing_array, "grown[]")
{
	for (size_t i = 0; i < seven; i++)
		holder_grow(some_holder);
}

IDIOM(array_of_headers, "shape[]")
{
	struct shape *shapes = malloc((three - 1) * sizeof(*shapes));
	KEEP(shapes);
}

IDIOM(short_array, "element[]")
{
	struct element *records = malloc(4 * sizeof(*records));
	records[three].tag = 1;
	KEEP(records);
}

IDIOM(numbers, "double[]")
{
	double *values = malloc(seven * sizeof(*values));
	KEEP(values);
}

IDIOM(matrix, "int[]")
{
	int(*rows)[4] = malloc(three * sizeof(*rows));
	KEEP(rows);
}

IDIOM(text, "char[]")
{
	char *text = malloc(seven + 17);
	KEEP(text);
}

IDIOM(duplicate, "char[]")
{
	some_holder->name = strdup("twenty-three characters");
}

IDIOM(flexible, "message")
{
	struct message *message = malloc(sizeof(*message) + seven + 1);
	KEEP(message);
}

IDIOM(one_element_tail, "old_message")
{
	struct old_message *message = xmalloc(offsetof(struct old_message, text) + seven + 5);
	KEEP(message);
}

IDIOM(zero_element_tail, "polygon")
{
	struct polygon *polygon = malloc(sizeof(*polygon) + three * sizeof(extent_t));
	KEEP(polygon);
}

IDIOM(bytes_after_header, "packet")
{
	struct packet *packet = malloc(sizeof(*packet) + seven + 25);
	KEEP(packet);
}

IDIOM(derived, "circle")
{
	struct circle *circle = (struct circle *)shape_new(sizeof(*circle));
	circle->radius = 1;
	KEEP(circle);
}

IDIOM(intrusive, "task")
{
	struct hook *hook = task_new();
	KEEP(hook);
}

struct view {
	size_t length;
	char *text;
};

IDIOM(points_behind_itself, "view")
{
	struct view *view = malloc(sizeof(*view) + 256);
	view->text = (char *)(view + 1);
	KEEP(view);
}

struct slice {
	size_t count;
	struct counted *records;
};

APART struct slice slice_new(size_t count)
{
	return (struct slice){count, malloc(count * sizeof(struct counted))};
}

IDIOM(returned_in_pair, "counted[]")
{
	KEEP(slice_new(seven).records);
}

static inline struct local *inline_factory(void)
{
	return malloc(sizeof(struct local));
}

IDIOM(inline_factory, "local")
{
	KEEP(inline_factory());
}

APART void *pool_take(void)
{
	static void *free_list;
	if (!free_list) {
		char *chunk = malloc(100 * sizeof(struct pooled));
		for (size_t i = 0; i < 100; i++) {
			*(void **)(chunk + i * sizeof(struct pooled)) = free_list;
			free_list = chunk + i * sizeof(struct pooled);
		}
	}
	void *first = free_list;
	free_list = *(void **)first;
	return first;
}

TRAP(pool, "char[];pooled[]")
{
	struct pooled *record = pool_take();
	KEEP(record);
}

TRAP(base_pointer, "square")
{
	struct shape *shape = malloc(sizeof(struct square));
	KEEP(shape);
}

TRAP(base_factory, "square")
{
	KEEP(shape_new(sizeof(struct square)));
}

TRAP(untyped, "")
{
	KEEP(malloc(sizeof(struct local)));
}

TRAP(untyped_old_style, "")
{
	KEEP((struct local *)old_style_malloc(sizeof(struct local)));
}

TRAP(untyped_behind_header, "")
{
	KEEP(sized_malloc(32));
}

TRAP(arena, "char[]")
{
	static struct arena arena;
	struct pooled *record = arena_take(&arena, sizeof(*record));
	KEEP(record);
}

TRAP(buffer_with_view, "char[]")
{
	char *buffer = malloc(4096);
	struct packet *first = (struct packet *)buffer;
	first->length = 0;
	KEEP(buffer);
}

TRAP(either_branch, "branch_b")
{
	void *block = malloc(sizeof(struct branch_a));
	if (three == 2) {
		struct branch_a *a = block;
		a->tag = 1;
		KEEP(a);
	} else {
		struct branch_b *b = block;
		b->weight = 2;
		KEEP(b);
	}
}

TRAP(checked_downcast, "square")
{
	struct shape *shape = shape_new(sizeof(struct square));
	if (shape->kind == (int)seven) {
		struct circle *circle = (struct circle *)shape;
		circle->radius = 1;
	}
	KEEP(shape);
}

TRAP(null_reused, "")
{
	void *block = malloc(sizeof(struct global));
	if (!block)
		global = NULL;
	KEEP(block);
}

TRAP(result_replaced, "")
{
	KEEP(malloc(sizeof(struct global)));
	global = (struct global *)some_holder->context;
}

struct queued {
	int value;
	struct queued *next;
};
struct queued *queue_head;
struct queued **queue_tail = &queue_head;

TRAP(last_member, "queued")
{
	for (size_t i = 0; i < three; i++) {
		*queue_tail = calloc(1, sizeof(**queue_tail));
		queue_tail = &(*queue_tail)->next;
	}
}

struct slot {
	long key;
	long value;
	int next;
};
struct slot *volatile slots;

IDIOM(array_behind_prefix, "slot[]")
{
	char *bytes = old_style_malloc(sizeof(size_t) + (sizeof(struct slot) << three));
	KEEP(bytes);
	slots = (struct slot *)(bytes + sizeof(size_t));
	KEEP(bytes);
}

IDIOM(short_array_by_members, "slot[]")
{
	struct slot *few = malloc(3 * sizeof(*few));
	few[0].next = 1;
	few[2].next = 2;
	KEEP(few);
}

__thread struct queued *this_threads_queue;
__thread struct slot *this_threads_slot;

IDIOM(thread_local, "slot")
{
	this_threads_slot = malloc(sizeof(*this_threads_slot));
}

static inline char *inlined_old_style_malloc(size_t bytes)
{
	char *block = malloc(bytes);
	KEEP(block);
	return block;
}

TRAP(untyped_inlined_old_style, "slot")
{
	KEEP((struct slot *)inlined_old_style_malloc(sizeof(struct slot)));
}

int main(void)
{
	return 0;
}
