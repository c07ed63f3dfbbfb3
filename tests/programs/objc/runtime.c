// Stands in for libobjc2, which Debian lacks: it loads clang's GNUstep 2 classes, and allocates
// objects, closures, hidden classes and dispatch tables as libobjc2 does. It sends no messages.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_BYTES 8
#define TABLE_BYTES 2000
#define METACLASS 1

struct ivar {
	const char *name, *encoding;
	int *offset;
	uint32_t bytes, flags;
};

struct class
{
	struct class *isa, *superclass;
	const char *name;
	long version, flags, instance_bytes;
	struct {
		int count;
		size_t ivar_bytes;
		struct ivar ivars[];
	} * ivars;
	void *methods, *table;
};

struct module {
	void *version, *selectors[2];
	struct class **classes, **classes_end;
};

static const struct module *program;

// Superclasses come first in the test's program.
void __objc_load(const struct module *module)
{
	program = module;
	for (struct class **next = module->classes; next < module->classes_end; next++) {
		struct class *class = *next;
		if (!class)
			continue;
		long end = class->superclass ? class->superclass->instance_bytes : 0;
		int compiled = INT32_MIN, placed = 0;
		for (int i = 0; class->ivars && i < class->ivars->count; i++) {
			struct ivar *ivar = &class->ivars->ivars[i];
			if (*ivar->offset != compiled) {
				for (placed = end;
				     (placed + HEADER_BYTES) % (1 << (ivar->flags >> 3));)
					placed++;
				end = placed + ivar->bytes;
			}
			compiled = *ivar->offset;
			*ivar->offset = placed;
		}
		class->instance_bytes = end;
	}
}

struct class *objc_getClass(const char *name)
{
	struct class **class = program->classes;
	while (!*class || strcmp((*class)->name, name) != 0)
		class ++;
	return *class;
}

#define GETTER(type, name, parameter, value) \
	type name(parameter) \
	{ \
		return value; \
	}

GETTER(int, objc_getClassList, void, 0)
GETTER(const char *, class_getName, struct class *class, class->name)
GETTER(size_t, class_getInstanceSize, struct class *class, class->instance_bytes)
GETTER(void *, class_getSuperclass, struct class *class, class->superclass)
GETTER(char, class_isMetaClass, struct class *class, class->flags &METACLASS)
GETTER(const char *, ivar_getName, struct ivar *ivar, ivar->name)
GETTER(const char *, ivar_getTypeEncoding, struct ivar *ivar, ivar->encoding)
GETTER(long, ivar_getOffset, struct ivar *ivar, *ivar->offset)

struct ivar **class_copyIvarList(struct class *class, unsigned *count)
{
	*count = class->ivars ? class->ivars->count : 0;
	struct ivar **list = calloc(*count + 1, sizeof(void *));
	for (unsigned i = 0; i < *count; i++)
		list[i] = &class->ivars->ivars[i];
	return list;
}

void objc_send_initialize(struct class **object)
{
	(*object)->table = (*object)->table ?: malloc(TABLE_BYTES);
}

struct class *object_setClass(struct class **object, struct class *class)
{
	struct class *old = *object;
	*object = class;
	return old;
}

void *class_createInstance(struct class *class, size_t extra_bytes)
{
	char *block = calloc(1, HEADER_BYTES + class->instance_bytes + extra_bytes);
	*(struct class **)(block + HEADER_BYTES) = class;
	return block + HEADER_BYTES;
}

void objc_setAssociatedObject(struct class **object)
{
	struct class *hidden = malloc(sizeof *hidden);
	*hidden = (struct class){(*object)->isa, *object, (*object)->name,
	                         .instance_bytes = (*object)->instance_bytes};
	*object = hidden;
}

void *_NSConcreteStackBlock[32];
// As in ObjFW, where a class that has had no message names its superclass.
static const char closure_superclass[] __attribute__((aligned(8))) = "OFBlock, not yet set up";
static struct class closure_class = {.superclass = (void *)closure_superclass, .name = "Closure"};

void *_Block_copy(size_t **closure)
{
	size_t bytes = closure[3][1];
	void *copy = memcpy(malloc(bytes), closure, bytes);
	object_setClass(copy, &closure_class);
	return copy;
}
