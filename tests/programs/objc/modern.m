// For clang's GNUstep 2 ABI. It calls methods as functions, so that runtime.c can run it.
#include <malloc/malloc.h>

id class_createInstance(Class, size_t);
Class objc_getClass(const char *);
Class object_setClass(id, Class);
void objc_setAssociatedObject(id, const void *, id, size_t);
void objc_send_initialize(id);
void *_Block_copy(const void *);

#define COUNT 1000

__attribute__((objc_root_class))
@interface Root {
	Class isa;
}
@end
@implementation Root
+ (id)create
{
	return class_createInstance(self, 0);
}
@end

@interface Switches : Root {
	unsigned first : 1;
	id left;
	unsigned second : 3;
	id right;
	unsigned third : 1;
}
@end
@implementation Switches
@end

@interface Particle : Root {
	char kind;
	float speed __attribute__((vector_size(16)));
	void (^done)(int);
	char age;
}
@end
@implementation Particle
@end

@interface Watched : Root {
	long value;
}
@end
@implementation Watched
@end

@interface NSKVONotifying_Watched : Watched
@end
@implementation NSKVONotifying_Watched
@end

id create(Class, SEL) __asm__("_c_Root__create");

@interface Maker : Root
@end
@implementation Maker
- (id)makeParticle
{
	return create(objc_getClass("Particle"), 0);
}
@end

id make_particle(id, SEL) __asm__("_i_Maker__makeParticle");

static void *keep(const void *closure)
{
	return _Block_copy(closure);
}

static void make_closure(long number)
{
	keep(^{
	  return number;
	});
}

int main(void)
{
	id watched = 0;
	for (int i = 0; i < COUNT; i++) {
		create(objc_getClass("Switches"), 0);
		objc_send_initialize(make_particle(0, 0));
		make_closure(i);
		watched = create(objc_getClass("Watched"), 0);
		if (i % 2)
			object_setClass(watched, objc_getClass("NSKVONotifying_Watched"));
		if (i % 10 == 0) {
			objc_setAssociatedObject(watched, "key", watched, 0);
			objc_send_initialize(watched);
		}
	}
	printf("%zu\n", malloc_size(watched));
	return 0;
}
