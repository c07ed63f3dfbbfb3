#include "agent/objc/objects.h"

#include "agent/ledger/claim.h"
#include "agent/ledger/entry.h"
#include "agent/ledger/peak.h"
#include "agent/ledger/record.h"
#include "agent/ledger/sampler.h"
#include "agent/objc/classes.h"
#include "agent/system/linkage.h"

// GNUstep's header is the compiler's largest alignment; libobjc2's is 8.
#define MAX_HEADER_BYTES 64
// GNUstep makes short-lived strings on the stack, no further away than this.
#define NEAR_STACK_BYTES (256 << 10)
#define OBJECT_TRAITS (RAW_TRAIT_CLASS_MASK | 7 << RAW_TRAIT_HEADER_SHIFT | RAW_TRAIT_TAGGABLE)

uint32_t object_header_bytes;

// Gives the block those OBJECT_TRAITS, and returns its new id.
static uint32_t move_block(struct ledger *ledger, const void *address, uint32_t id, uint32_t traits)
{
	struct raw_key key = *(const struct raw_key *)capture_record(id);
	if ((key.traits & OBJECT_TRAITS) == traits)
		return id;
	struct block block = block_describe(address, id), moved = block;
	moved.traits = key.traits = (key.traits & ~OBJECT_TRAITS) | traits;
	uint32_t from = bucket_own(ledger, id), to = bucket_for_key(ledger, key),
	         epoch = peak_epoch();
	if (!from || !to)
		return id;
	int allocated = id >= capture.inherited_ids;
	bucket_count(ledger, to, moved, epoch, allocated, 1);
	bucket_count(ledger, from, block, epoch, -allocated, -1);
	return to;
}

void record_unread_object(struct ledger *ledger)
{
	struct unread_object unread = ledger->unread;
	ledger->unread.object = NULL;
	// Another thread may have been handed the object, and may be freeing it.
	if (!unread.object ||
	    !cell_replace(unread.cell, unread.cell_value, unread.cell_value | CELL_BUSY))
		return;
	uint32_t id = unread.cell_value >> CELL_ID_SHIFT;
	const char *address = (const char *)unread.object - object_header_bytes;
	struct block block = block_describe(address, id);
	uint32_t traits = block.traits & OBJECT_TRAITS & ~RAW_TRAIT_TAGGABLE;
	if (taggable_value(&unread.class->value, unread.object,
	                   block.requested - object_header_bytes))
		traits |= RAW_TRAIT_TAGGABLE;
	uint32_t moved_id = move_block(ledger, address, id, traits);
	cell_replace(unread.cell, unread.cell_value | CELL_BUSY, cell_make(address, moved_id));
}

ALWAYS_INLINE uint32_t *counted_cell(const char *address)
{
	uint32_t *cell = shadow_live_cell(address);
	return cell && *cell >> CELL_ID_SHIFT != UNCOUNTED_ID ? cell : NULL;
}

// The first object behind a header shows its size: the runtime has just allocated it.
ALWAYS_INLINE uint32_t *find_block(const char *object, uint32_t *header_bytes)
{
	size_t distance = object - (const char *)this_thread.last_block;
	if (unlikely(!object_header_bytes) && distance <= MAX_HEADER_BYTES && distance % 8 == 0 &&
	    (distance & (distance - 1)) == 0)
		object_header_bytes = distance;
	uint32_t *cell = counted_cell(object - (*header_bytes = object_header_bytes));
	if (likely(cell) && (distance == *header_bytes || !counted_cell(object)))
		return cell;
	*header_bytes = 0;
	return counted_cell(object);
}

ALWAYS_INLINE struct known_move *move_slot(struct ledger *ledger, uint32_t id, const void *class)
{
	return &ledger->moves[(hash_word((uintptr_t) class + id) >> 40) % COUNT_OF(ledger->moves)];
}

ALWAYS_INLINE void finish_move(struct ledger *ledger, const struct known_move *move,
                               const char *object, uint32_t *cell)
{
	uint32_t value = cell_make(object - move->header_bytes, move->to_id);
	if (move->unread_class)
		ledger->unread = (struct unread_object){object, move->unread_class, cell,
		                                        value |= CELL_WATCHED};
	store_release(cell, value);
}

static void tag_block(struct ledger *ledger, const char *object, const struct known_class *class,
                      uint32_t *cell, uint32_t header_bytes)
{
	const char *address = object - header_bytes;
	uint32_t value = load_relaxed(cell), id = value >> CELL_ID_SHIFT;
	struct block block = block_describe(address, id);
	if (unlikely(value & CELL_MARKS || block.requested < header_bytes + class->instance_bytes))
		return;
	size_t extra_bytes = block.requested - header_bytes - class->instance_bytes;
	enum taggable guess = header_bytes == object_header_bytes
	                              ? taggable_guess(&class->value, extra_bytes)
	                              : TAGGABLE_NO;
	uint32_t traits =
	        class->number |
	        (header_bytes ? __builtin_ctz(header_bytes) : 0) << RAW_TRAIT_HEADER_SHIFT |
	        (guess == TAGGABLE_YES || guess == TAGGABLE_LIKELY ? RAW_TRAIT_TAGGABLE : 0);
	bool unread = guess == TAGGABLE_LIKELY || guess == TAGGABLE_UNLIKELY;
	struct known_move move = {class->class, unread ? class : NULL, id,
	                          move_block(ledger, address, id, traits), header_bytes};
	if (move.to_id != id && bucket_is_own(ledger, id) && !bucket_is_wide(capture_record(id)))
		*move_slot(ledger, id, class->class) = move;
	finish_move(ledger, &move, object, cell);
}

static bool is_from_zone(const void *object)
{
	return !sampler_mean_bytes &&
	       (uintptr_t)object - (uintptr_t)__builtin_frame_address(0) > NEAR_STACK_BYTES;
}

// Leaves the ledger while the class is described, so *ledger may become another, or NULL.
ALWAYS_INLINE const struct known_class *
know_class(struct ledger **ledger, const void *key,
           const struct known_class *(*describe)(const void *), const void *subject)
{
	const struct known_class *known = *class_cache_slot(*ledger, key);
	if (likely(known && known->class == key))
		return known;
	ledger_leave(*ledger);
	known = describe(subject);
	*ledger = ledger_enter(false);
	return *ledger ? *class_cache_slot(*ledger, key) = known : NULL;
}

static NOINLINE void record_object_slow(const void *object, const void *class, bool fresh)
{
	uint32_t header_bytes = 0;
	uint32_t *cell = class ? find_block(object, &header_bytes) : NULL;
	struct ledger *ledger = cell || !class || !sampler_mean_bytes ? ledger_enter(false) : NULL;
	if (unlikely(!ledger))
		return;
	if (ledger->unread.object)
		record_unread_object(ledger);
	const struct known_class *known =
	        class ? know_class(&ledger, class, class_describe, class) : NULL;
	if (unlikely(!ledger))
		return;
	if (likely(cell && known))
		tag_block(ledger, object, known, cell, header_bytes);
	else if (known && fresh && is_from_zone(object))
		class_count_zone_object(known);
	ledger_leave(ledger);
}

void record_closure(const struct closure *closure)
{
	uint32_t *cell = counted_cell((const char *)closure);
	struct ledger *ledger = cell ? ledger_enter(false) : NULL;
	const struct known_class *known =
	        ledger ? know_class(&ledger, closure->invoke, class_describe_closure, closure)
	               : NULL;
	if (known)
		tag_block(ledger, (const char *)closure, known, cell, 0);
	if (ledger)
		ledger_leave(ledger);
}

void record_association_start(const void *owner, const void *frame)
{
	struct ledger *ledger = ledger_enter(false);
	const struct known_class *known = ledger ? know_class(&ledger, association_key(owner),
	                                                      class_describe_association, owner)
	                                         : NULL;
	if (known)
		claim_start(ledger,
		            (struct claim){known->number, module_at(objc_runtime.class_getName),
		                           (uintptr_t)frame});
	if (ledger)
		ledger_leave(ledger);
}

// Returns false, having changed nothing, unless such a block has had such an object before.
ALWAYS_INLINE bool repeat_move(struct ledger *ledger, const char *object, const void *class)
{
	const char *address = object - object_header_bytes;
	uint32_t *cell = shadow_find(address), value = likely(cell) ? load_relaxed(cell) : 0;
	const struct known_move *move = move_slot(ledger, value >> CELL_ID_SHIFT, class);
	if (unlikely(move->class != class || value != cell_make(address, move->from_id) ||
	             move->header_bytes != object_header_bytes))
		return false;
	struct raw_bucket *from = capture_record(move->from_id), *to = capture_record(move->to_id);
	uint32_t epoch = peak_epoch();
	if (unlikely(!from->allocated || to->allocated == UINT32_MAX ||
	             !bucket_prepare(to, epoch) || !bucket_prepare(from, epoch)))
		return false;
	to->allocated++;
	to->live++;
	from->allocated--;
	from->live--;
	finish_move(ledger, move, object, cell);
	return true;
}

ALWAYS_INLINE void record_and_leave(const void *object, const void *class, bool fresh,
                                    struct ledger *ledger)
{
	bool done = !class || repeat_move(ledger, object, class);
	ledger_leave_own(ledger);
	if (unlikely(!done))
		record_object_slow(object, class, fresh);
}

// Apart, so that the usual case has no registers to save.
static NOINLINE void record_after_unread(const void *object, const void *class, bool fresh,
                                         struct ledger *ledger)
{
	record_unread_object(ledger);
	record_and_leave(object, class, fresh, ledger);
}

void record_object(const void *object, const void *class, bool fresh)
{
	struct ledger *ledger = sampler_mean_bytes ? NULL : ledger_enter_own();
	if (unlikely(!ledger))
		record_object_slow(object, class, fresh);
	else if (ledger->unread.object)
		record_after_unread(object, class, fresh, ledger);
	else
		record_and_leave(object, class, fresh, ledger);
}
