// The records that swiftc writes for three classes, one of them with a property whose size only
// the running program knows.
#include <stdint.h>

enum {
	IS_SWIFT = 2,
	HAS_SWIFT_INITIALIZER = 1 << 6,
};

struct ivars {
	uint32_t entry_bytes, count;
	struct {
		const uint64_t *offset;
		const char *name, *encoding;
		uint32_t alignment_shift, bytes;
	} entries[3];
};

struct read_only {
	uint32_t flags, start, end;
	const void *layout, *name, *methods, *protocols;
	const struct ivars *ivars;
};

struct class
{
	const void *isa, *superclass, *cache, *vtable;
	const char *data;
};

extern const struct class root __asm__("_OBJC_CLASS_$__TtCs12_SwiftObject");
extern const struct class cart __asm__("_$s4Shop4CartCN");

#define CLASS(name, superclass, ...) \
	static const struct read_only name##_data = {__VA_ARGS__}; \
	const struct class name = {0, superclass, 0, 0, (const char *)&name##_data + IS_SWIFT}; \
	__attribute__(( \
	        used, section("__DATA,__objc_classlist"))) static const void *name##_entry = &name

#ifdef SUBCLASS
CLASS(wish_list, &cart, 0, 41, 41, .name = "_TtC5Gifts8WishList");
#else
static const uint64_t offsets[] = {16, 24, 40, 0};
static const struct ivars cart_ivars = {32,
                                        3,
                                        {{offsets, "isOpen", "", 0, 1},
                                         {offsets + 1, "title", "", 3, 16},
                                         {offsets + 2, "isPaid", "", 0, 1}}};
static const struct ivars late_ivars = {
        32, 2, {{offsets + 3, "count", "", 3, 8}, {offsets + 3, "date", "", 0, 0}}};

CLASS(cart, &root, 0, 16, 41, .name = "_TtC4Shop4Cart", .ivars = &cart_ivars);
CLASS(line, &root, 0, 16, 16, .name = "_TtCC4Shop4CartP5_0A1B4Line");
CLASS(late, &root, HAS_SWIFT_INITIALIZER, 16, 16, .name = "_TtC4Shop5Event", .ivars = &late_ivars);
#endif
