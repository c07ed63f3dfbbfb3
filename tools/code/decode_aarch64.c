#include "code/instruction.h"

#include <elf.h>

enum {
	FRAME_POINTER = 29,
	LINK_REGISTER = 30,
	STACK_POINTER = 31,
	LAST_CLOBBERED = 18,
};

static int register_number(unsigned name)
{
	if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
		return (int)(name - ARM64_REG_X0);
	if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
		return (int)(name - ARM64_REG_W0);
	if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
		return name == ARM64_REG_X29 ? FRAME_POINTER : LINK_REGISTER;
	return name == ARM64_REG_SP ? STACK_POINTER : REGISTER_NONE;
}

static int register_of(const cs_arm64_op *operand)
{
	return operand->type == ARM64_OP_REG ? register_number(operand->reg) : REGISTER_NONE;
}

static int bytes_of(const cs_arm64_op *operand)
{
	unsigned name = operand->reg;
	if (name >= ARM64_REG_Q0 && name <= ARM64_REG_Q31)
		return 16;
	bool narrow = (name >= ARM64_REG_W0 && name <= ARM64_REG_W30) || name == ARM64_REG_WZR ||
	              (name >= ARM64_REG_S0 && name <= ARM64_REG_S31);
	return narrow ? 4 : 8;
}

static bool is_zero(const cs_arm64_op *operand)
{
	return operand->type == ARM64_OP_REG &&
	       (operand->reg == ARM64_REG_XZR || operand->reg == ARM64_REG_WZR);
}

static int64_t scale_of(const cs_arm64_op *operand)
{
	return operand->shift.type == ARM64_SFT_LSL ? INT64_C(1) << operand->shift.value : 1;
}

// Sets *sum to base + sign * operand; false if the operand is not linear.
static bool add_operand(struct sum *sum, int base, int sign, const cs_arm64_op *operand)
{
	if (operand->type == ARM64_OP_IMM)
		*sum = sum_of(base, (int64_t)((uint64_t)operand->imm * scale_of(operand) * sign));
	else
		*sum = (struct sum){(int8_t)base, (int8_t)register_of(operand),
		                    (int32_t)(sign * scale_of(operand)), 0};
	return (operand->type == ARM64_OP_IMM || is_zero(operand) || sum->index != REGISTER_NONE) &&
	       operand->shift.type <= ARM64_SFT_LSL;
}

static bool decode_memory(struct instruction *out, const cs_insn *source)
{
	const cs_arm64 *arm = &source->detail->arm64;
	bool is_load = source->mnemonic[0] == 'l';
	int count = arm->operands[1].type == ARM64_OP_MEM ? 1 : 2;
	const cs_arm64_op *memory = &arm->operands[count];
	if (count >= arm->op_count || memory->type != ARM64_OP_MEM)
		return false;
	bool whole_register = source->id == ARM64_INS_LDR || source->id == ARM64_INS_LDUR ||
	                      source->id == ARM64_INS_LDP || source->id == ARM64_INS_STR ||
	                      source->id == ARM64_INS_STUR || source->id == ARM64_INS_STP ||
	                      source->id == ARM64_INS_STLR;
	int base = register_number(memory->mem.base);
	struct sum address = {(int8_t)base, (int8_t)register_number(memory->mem.index),
	                      (int32_t)scale_of(memory), memory->mem.disp};
	// A pair may load over its own base, which must then come last.
	for (int turn = 0; turn < count; turn++) {
		int i = register_of(arm->operands) == base ? count - 1 - turn : turn;
		int bytes = whole_register ? bytes_of(&arm->operands[i]) : 1;
		struct sum place = address;
		place.displacement += i * bytes;
		instruction_add(out, is_load ? STEP_LOAD : STEP_STORE,
		                register_of(&arm->operands[i]), bytes, place);
	}
	bool post_indexed = count + 1 < arm->op_count && memory[1].type == ARM64_OP_IMM;
	if (arm->writeback || post_indexed)
		instruction_add(out, STEP_SET, base, 8,
		                sum_of(base, post_indexed ? memory[1].imm : memory->mem.disp));
	return true;
}

static bool decode_arithmetic(struct instruction *out, unsigned id, const cs_arm64_op *operands)
{
	int target = register_of(operands);
	int first = register_of(operands + 1);
	enum step_kind kind = STEP_SET;
	struct sum sum = sum_of(first, 0);
	switch (id) {
	case ARM64_INS_MOV:
	case ARM64_INS_MOVZ:
	case ARM64_INS_ADR:
	case ARM64_INS_ADRP:
	case ARM64_INS_SXTW:
		if (first == REGISTER_NONE && !add_operand(&sum, REGISTER_NONE, 1, operands + 1))
			return false;
		break;
	case ARM64_INS_ADD:
	case ARM64_INS_SUB:
		if (!add_operand(&sum, first, id == ARM64_INS_ADD ? 1 : -1, operands + 2))
			return false;
		break;
	case ARM64_INS_LSL:
	case ARM64_INS_SBFIZ:
	case ARM64_INS_UBFIZ:
		if (operands[2].type != ARM64_OP_IMM || operands[2].imm > 30)
			return false;
		sum = (struct sum){REGISTER_NONE, (int8_t)first, 1 << operands[2].imm, 0};
		break;
	case ARM64_INS_AND:
		if (operands[2].type != ARM64_OP_IMM || operands[2].imm >= 0)
			return false;
		kind = STEP_ALIGN;
		break;
	case ARM64_INS_CSEL:
		instruction_add(out, STEP_SET, REGISTER_SCRATCH, 8, sum);
		instruction_add(out, STEP_SET, target, bytes_of(operands),
		                sum_of(register_of(operands + 2), 0));
		kind = STEP_SELECT;
		sum = sum_of(REGISTER_SCRATCH, 0);
		break;
	default:
		return false;
	}
	instruction_add(out, kind, target, bytes_of(operands), sum);
	return true;
}

static void add_test(struct instruction *out, const cs_arm64_op *operand, bool against_zero)
{
	instruction_add(out, STEP_TEST,
	                against_zero && bytes_of(operand) == 8 ? register_of(operand)
	                                                       : REGISTER_NONE,
	                8, sum_of(REGISTER_NONE, 0));
}

static enum flow flow_of(const cs_insn *source)
{
	arm64_cc condition = source->detail->arm64.cc;
	switch (source->id) {
	case ARM64_INS_BL:
	case ARM64_INS_BLR:
		return FLOW_CALL;
	case ARM64_INS_B:
	case ARM64_INS_BR:
		return condition == ARM64_CC_INVALID || condition == ARM64_CC_AL ? FLOW_JUMP
		                                                                 : FLOW_BRANCH;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_BRANCH;
	case ARM64_INS_RET:
		return FLOW_RETURN;
	case ARM64_INS_NOP:
		return FLOW_PADDING;
	case ARM64_INS_BRK:
		return FLOW_TRAP;
	default:
		return FLOW_NEXT;
	}
}

static void decode_data(struct instruction *out, const cs_insn *source)
{
	const cs_arm64 *arm = &source->detail->arm64;
	unsigned id = source->id;
	bool only_compares = id == ARM64_INS_CMP || id == ARM64_INS_CMN || id == ARM64_INS_TST ||
	                     id == ARM64_INS_CCMP || id == ARM64_INS_CCMN;
	if (only_compares || arm->update_flags)
		add_test(out, arm->operands,
		         id == ARM64_INS_CMP && arm->operands[1].type == ARM64_OP_IMM &&
		                 !arm->operands[1].imm);
	if (!only_compares && arm->op_count && !decode_memory(out, source) &&
	    !decode_arithmetic(out, id, arm->operands))
		instruction_forget(out, register_mask(register_of(arm->operands)));
}

static void decode(csh capstone, const cs_insn *source, struct instruction *out)
{
	(void)capstone;
	const cs_arm64 *arm = &source->detail->arm64;
	out->flow = flow_of(source);
	if (source->id == ARM64_INS_CBZ || arm->cc == ARM64_CC_EQ)
		out->condition = CONDITION_ZERO;
	if (source->id == ARM64_INS_CBNZ || arm->cc == ARM64_CC_NE)
		out->condition = CONDITION_NOT_ZERO;
	if (source->id == ARM64_INS_CBZ || source->id == ARM64_INS_CBNZ)
		add_test(out, arm->operands, true);

	if (out->flow == FLOW_NEXT) {
		decode_data(out, source);
	} else if (out->flow == FLOW_CALL || out->flow == FLOW_JUMP || out->flow == FLOW_BRANCH) {
		const cs_arm64_op *last = &arm->operands[arm->op_count - 1];
		if (last->type == ARM64_OP_IMM)
			out->target = last->imm;
		else
			instruction_add(out, STEP_SET, REGISTER_SCRATCH, 8,
			                sum_of(register_of(last), 0));
	}
}

const struct architecture architecture_aarch64 = {
        .machine = EM_AARCH64,
        .capstone_architecture = CS_ARCH_ARM64,
        .capstone_mode = CS_MODE_LITTLE_ENDIAN,
        .general_count = STACK_POINTER + 1,
        .stack_pointer = STACK_POINTER,
        .frame_pointer = FRAME_POINTER,
        .result = 0,
        .second_result = 1,
        .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
        .argument_count = 8,
        .call_clobbers = ((2U << LAST_CLOBBERED) - 1) | 1U << LINK_REGISTER,
        .call_lengths = (const uint8_t[]){4, 0},
        .decode = decode,
};
