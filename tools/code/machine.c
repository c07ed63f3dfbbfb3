#include "code/machine.h"

// Where a realigned stack is taken to be, clear of the frame above it.
#define REALIGNED_FRAME_OFFSET (-(INT64_C(1) << 32))

void machine_enter(struct machine *machine, struct body *body)
{
	const struct architecture *architecture = body->code->architecture;
	machine->body = body;
	machine->address = body->entry;
	machine->cell_count = 0;
	machine->tested = REGISTER_NONE;
	machine->known_not_zero = false;
	for (int i = 0; i < REGISTER_COUNT; i++)
		machine->registers[i] = value_unknown(i + 1);
	machine->registers[architecture->stack_pointer] =
	        (struct value){.base = BASE_FRAME, .offset = -architecture->return_address_bytes};
}

// Of several pointers in one register, that to the largest type tells most.
struct value machine_register(struct machine *machine, int number)
{
	if (number == REGISTER_NONE)
		return value_constant(0);
	struct value *value = &machine->registers[number];
	const struct source_type *best = NULL;
	FOR_EACH_PLACEMENT(placement, machine, number) {
		if (!extent_holds(placement->extent, machine->address))
			continue;
		struct source_type *target =
		        pointer_place_at(placement->type, placement->piece_offset, 0).target;
		if (target && (!best || target->size > best->size)) {
			best = target;
			*value = value_typed(*value, target, placement->offset);
		}
	}
	return *value;
}

static struct value evaluate(struct machine *machine, struct sum sum, uint32_t fresh)
{
	struct value value = value_add(machine_register(machine, sum.base),
	                               value_constant(sum.displacement), 1, fresh);
	return sum.index == REGISTER_NONE
	               ? value
	               : value_add(value, machine_register(machine, sum.index), sum.scale, fresh);
}

static struct destination in_variable(const struct placement *placement, int64_t offset,
                                      uint64_t stride)
{
	struct destination destination = {.variable = placement->name, .scope = placement->scope};
	if (!offset && !stride)
		destination.whole = placement->type;
	if (offset >= 0 && (!placement->type->size || (uint64_t)offset < placement->type->size))
		destination.place = pointer_place_at(placement->type, offset, stride);
	return destination;
}

static struct value address_of(const struct machine *machine, const struct placement *placement)
{
	struct value base = value_constant(0);
	if (placement->base == REGISTER_FRAME)
		base.base = BASE_FRAME;
	else if (placement->base != REGISTER_NONE)
		base = machine->registers[placement->base];
	return value_add(base, value_constant(placement->offset), 1, 0);
}

struct destination machine_destination(struct machine *machine, struct value address)
{
	if (address.base == BASE_OBJECT)
		return (struct destination){
		        .place = pointer_place_at(address.type, address.offset, address.stride)};
	// An index may move within a variable, but a plain unknown is a pointer of its own.
	struct value start = address;
	if (!value_origin(address))
		start.stride = start.unknown = 0;
	FOR_EACH_PLACEMENT(placement, machine, HOLDER_MEMORY) {
		if (!extent_holds(placement->extent, machine->address))
			continue;
		struct value variable = address_of(machine, placement);
		uint64_t offset = (uint64_t)start.offset - variable.offset;
		if (offset < placement->bytes && value_same_anchor(start, variable))
			return in_variable(placement, (int64_t)(offset + placement->piece_offset),
			                   address.stride - start.stride);
	}
	struct placement global;
	struct pointer pointer = {address.offset,
	                          address.base == BASE_IMPORT ? address.import : NULL};
	if ((pointer.import || (address.base == BASE_NONE && address.stride != 1)) &&
	    body_global_at(machine->body, pointer, &global))
		return in_variable(&global, address.offset - global.offset, address.stride);
	return (struct destination){0};
}

const struct cell *machine_cell(const struct machine *machine, struct value address)
{
	for (const struct cell *cell = machine->cells; cell < machine->cells + machine->cell_count;
	     cell++)
		if (cell->address.offset == address.offset &&
		    value_same_anchor(cell->address, address))
			return cell;
	return NULL;
}

static void remove_cell(struct machine *machine, int index)
{
	memmove(&machine->cells[index], &machine->cells[index + 1],
	        (--machine->cell_count - index) * sizeof(struct cell));
}

// Anything may change the heap, so outside the frame only the block is remembered.
void machine_store(struct machine *machine, struct value address, struct value value, int bytes)
{
	for (int i = machine->cell_count; i-- > 0;) {
		uint64_t distance = (uint64_t)machine->cells[i].address.offset - address.offset;
		if (distance + 7 < (uint64_t)bytes + 7 &&
		    value_same_anchor(machine->cells[i].address, address))
			remove_cell(machine, i);
	}
	if (bytes != 8 || (address.base != BASE_FRAME && value.base != BASE_BLOCK))
		return;
	if (machine->cell_count == MACHINE_CELLS) {
		int oldest = 0;
		while (oldest < MACHINE_CELLS - 1 &&
		       machine->cells[oldest].value.base == BASE_BLOCK)
			oldest++;
		remove_cell(machine, oldest);
	}
	machine->cells[machine->cell_count++] = (struct cell){address, value};
}

static struct value load(struct machine *machine, struct value address, uint32_t fresh)
{
	struct image *image = machine->body->code->binary->image;
	if (value_is_constant(address) && address.offset == THREAD_POINTER)
		return address; // it points at itself
	if (value_is_constant(address) && image_is_constant(image, address.offset)) {
		struct pointer pointer = image_pointer(image, address.offset);
		return (struct value){.base = pointer.import ? BASE_IMPORT : BASE_NONE,
		                      .import = pointer.import,
		                      .offset = (int64_t)pointer.address};
	}
	const struct cell *cell = machine_cell(machine, address);
	struct value value = cell ? cell->value : value_unknown(fresh);
	if (value.base == BASE_BLOCK || address.base == BASE_BLOCK)
		return value;
	struct source_type *target = machine_destination(machine, address).place.target;
	// A callee may have set a pointer variable since it was cleared here.
	if (target && value_is_constant(value) && !value.offset)
		value = value_unknown(fresh);
	return value_typed(value, target, 0);
}

static void forget(struct machine *machine, uint64_t registers)
{
	for (; registers; registers &= registers - 1) {
		int number = __builtin_ctzll(registers);
		machine->registers[number] = value_unknown(unknown_at(machine->address, number));
	}
}

static struct value align(struct value value, uint32_t fresh)
{
	if (value.base == BASE_FRAME)
		return (struct value){.base = BASE_FRAME, .offset = REALIGNED_FRAME_OFFSET};
	return value.base == BASE_BLOCK ? value_add(value, value_unknown(fresh), 1, fresh)
	                                : value_unknown(fresh);
}

static struct value select_value(struct machine *machine, const struct instruction *instruction,
                                 struct value old, struct value new, uint32_t fresh)
{
	if (machine->known_not_zero && instruction->condition != CONDITION_OTHER)
		return instruction->condition == CONDITION_NOT_ZERO ? new : old;
	return value_join(old, new, fresh);
}

static struct value compute(struct machine *machine, const struct instruction *instruction,
                            const struct step *step)
{
	uint32_t fresh = unknown_at(instruction->address, step->target);
	struct value value = evaluate(machine, step->sum, fresh);
	if (step->kind == STEP_LOAD)
		return step->bytes == 8 ? load(machine, value, fresh) : value_unknown(fresh);
	if (step->kind == STEP_ALIGN)
		value = align(value, fresh);
	if (step->kind == STEP_SELECT)
		value = select_value(machine, instruction, machine->registers[step->target], value,
		                     fresh);
	return step->bytes == 8 || value.base == BASE_NONE ? value : value_unknown(fresh);
}

// A loop may keep a global in a register, and only store it back.
static void learn_from_store(struct machine *machine, int number, struct value address)
{
	struct value stored = machine->registers[number];
	if (!value_origin(stored) || stored.base != BASE_NONE || !value_is_constant(address))
		return;
	struct source_type *target = machine_destination(machine, address).place.target;
	for (int i = 0; i < REGISTER_SCRATCH; i++)
		if (value_equal(machine->registers[i], stored))
			machine->registers[i] = value_typed(stored, target, 0);
}

void machine_execute(struct machine *machine, const struct instruction *instruction,
                     store_observer *observe, void *context)
{
	machine->address = instruction->address;
	for (const struct step *step = instruction->steps;
	     step < instruction->steps + instruction->step_count; step++) {
		uint32_t fresh = unknown_at(instruction->address, REGISTER_COUNT);
		if (step->kind == STEP_FORGET) {
			forget(machine, step->sum.displacement);
		} else if (step->kind == STEP_TEST) {
			machine->tested = (int)step->target;
			machine->known_not_zero =
			        step->target != REGISTER_NONE &&
			        machine->registers[step->target].base == BASE_BLOCK;
		} else if (step->kind == STEP_STORE) {
			struct value address = evaluate(machine, step->sum, fresh);
			struct value value = step->target == REGISTER_NONE
			                             ? value_unknown(fresh)
			                             : machine_register(machine, step->target);
			if (observe)
				observe(context, machine, address,
				        step->bytes < 8 ? value_constant(0) : value);
			machine_store(machine, address, value, step->bytes);
			if (step->target != REGISTER_NONE && step->bytes == 8)
				learn_from_store(machine, step->target, address);
		} else {
			machine->registers[step->target] = compute(machine, instruction, step);
			if (step->target == machine->tested)
				machine->tested = REGISTER_NONE;
		}
	}
}

struct pointer machine_target(const struct machine *machine, const struct instruction *instruction)
{
	struct value value = machine->registers[REGISTER_SCRATCH];
	if (instruction->target)
		return (struct pointer){.address = instruction->target};
	if (value.base == BASE_IMPORT)
		return (struct pointer){.import = value.import};
	return (struct pointer){.address = value_is_constant(value) ? value.offset : 0};
}

void machine_return_from(struct machine *machine, const struct callee *callee, uint64_t clobbers)
{
	struct value *result = &machine->registers[machine->body->code->architecture->result];
	forget(machine, clobbers);
	*result = value_typed(*result, callee->result, 0);
	machine->tested = REGISTER_NONE;
	machine->known_not_zero = false;
}

void machine_assume_zero(struct machine *machine)
{
	if (machine->tested == REGISTER_NONE)
		return;
	struct value zero = machine->registers[machine->tested];
	for (int i = 0; i < REGISTER_SCRATCH; i++)
		if (machine->registers[i].offset == zero.offset && value_origin(zero) &&
		    value_same_anchor(machine->registers[i], zero))
			machine->registers[i] = value_constant(0);
}

bool machine_join(struct machine *machine, const struct machine *other)
{
	bool changed = false;
	for (int i = 0; i < REGISTER_SCRATCH; i++) {
		struct value *value = &machine->registers[i];
		uint32_t fresh = unknown_at(machine->address - 1, i);
		if (value_equal(*value, other->registers[i]) ||
		    value_equal(*value, value_unknown(fresh)))
			continue;
		// Paths disagree on the stack pointer only after a call that does not return.
		if (i == machine->body->code->architecture->stack_pointer &&
		    value->base == BASE_FRAME)
			continue;
		struct value joined = value_join(*value, other->registers[i], fresh);
		changed |= !value_equal(joined, *value);
		*value = joined;
	}
	for (int i = machine->cell_count; i-- > 0;) {
		const struct cell *cell = machine_cell(other, machine->cells[i].address);
		if (!cell || !value_equal(cell->value, machine->cells[i].value)) {
			remove_cell(machine, i);
			changed = true;
		}
	}
	return changed;
}

int machine_argument_number(const struct architecture *architecture, struct value value)
{
	for (int i = 0; i < architecture->argument_count; i++)
		if (value_origin(value) == (uint32_t)architecture->arguments[i] + 1)
			return i;
	return -1;
}
