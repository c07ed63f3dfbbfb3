#include "analysis/flame.h"

#include "analysis/inside.h"
#include "base/progress.h"

#define UNKNOWN_NODE 0
#define NEAR_CALLEES 8

const char *const weight_names[] = {"footprint", "waste", "slack", "slack16", "blocks", NULL};

int64_t weight_of(const struct figures *figures, enum weight weight)
{
	const int64_t weights[WEIGHT_COUNT] = {
	        [WEIGHT_FOOTPRINT] = figures->footprint_bytes,
	        [WEIGHT_WASTE] = figures_waste_bytes(figures),
	        [WEIGHT_SLACK] = figures->slack_bytes,
	        [WEIGHT_SLACK16] = figures->slack16_bytes,
	        [WEIGHT_BLOCKS] = figures->blocks,
	};
	return weights[weight];
}

static struct flame_node *node_at(const GArray *nodes, uint32_t index)
{
	return &g_array_index(nodes, struct flame_node, index);
}

static uint32_t append_node(GArray *nodes, struct flame_node node)
{
	g_array_append_val(nodes, node);
	return nodes->len - 1;
}

static uint32_t name_number(struct flame *flame, const char *name)
{
	void *number = NULL;
	if (g_hash_table_lookup_extended(flame->name_numbers, name, NULL, &number))
		return GPOINTER_TO_UINT(number);
	char *copy = g_strdup(name);
	g_hash_table_insert(flame->name_numbers, copy, GUINT_TO_POINTER(flame->names->len));
	g_ptr_array_add(flame->names, copy);
	return flame->names->len - 1;
}

struct flame *flame_new(void)
{
	struct flame *flame = g_new(struct flame, 1);
	*flame = (struct flame){
	        .nodes = g_array_new(false, false, sizeof(struct flame_node)),
	        .names = g_ptr_array_new_with_free_func(g_free),
	        .name_numbers = g_hash_table_new(g_str_hash, g_str_equal),
	};
	append_node(flame->nodes, (struct flame_node){.name = name_number(flame, "all")});
	return flame;
}

void flame_free(struct flame *flame)
{
	g_array_unref(flame->nodes);
	g_ptr_array_unref(flame->names);
	g_hash_table_unref(flame->name_numbers);
	word_map_clear(&flame->far_callees);
	g_free(flame);
}

// Most functions have few callees, and a short list is much cheaper than hashing.
static uint32_t callee_of(struct flame *flame, uint32_t caller, uint32_t name)
{
	uint32_t first = node_at(flame->nodes, caller)->first_callee;
	uint32_t sibling = first;
	for (int near = 1; sibling != UNKNOWN_NODE; near++) {
		const struct flame_node *node = node_at(flame->nodes, sibling);
		if (node->name == name)
			return sibling;
		if (near == NEAR_CALLEES) {
			uint32_t far =
			        word_map_get(&flame->far_callees, word_of_pair(caller, name));
			if (far)
				return far;
			// The new callee goes first, and moves this one out of reach.
			word_map_intern(&flame->far_callees, word_of_pair(caller, node->name),
			                sibling);
			break;
		}
		sibling = node->next_sibling;
	}
	uint32_t callee = append_node(
	        flame->nodes,
	        (struct flame_node){.caller = caller, .name = name, .next_sibling = first});
	return node_at(flame->nodes, caller)->first_callee = callee;
}

// What one table's stacks and locations have been found to be.
struct walk {
	struct flame *flame;
	const struct table *table;
	uint32_t *stack_nodes;     // the node of each stack's innermost frame
	uint32_t **location_names; // the name of each frame of each location
	GArray *path;              // uint32_t: stacks that wait for their caller's node
};

// The node of a call whose stack's caller has one.
static uint32_t extend(struct walk *walk, struct call call)
{
	const struct profile *profile = walk->table->profile;
	struct stack stack = g_array_index(profile->stacks, struct stack, call.stack);
	uint32_t frame_count = call_location(profile, call)->frame_count;
	uint32_t **names = &walk->location_names[stack.location];
	if (!*names) {
		*names = g_new(uint32_t, frame_count);
		for (struct call frame = {call.stack, 0}; frame.depth < frame_count; frame.depth++)
			(*names)[frame.depth] =
			        name_number(walk->flame, table_call_name(walk->table, frame));
	}
	uint32_t node = walk->stack_nodes[stack.caller];
	for (uint32_t depth = frame_count; depth-- > call.depth;)
		node = callee_of(walk->flame, node, (*names)[depth]);
	return node;
}

static uint32_t root_node(struct walk *walk, uint32_t root)
{
	const char *name = table_call_name(walk->table, (struct call){root, 0});
	return callee_of(walk->flame, 0, name_number(walk->flame, name));
}

static uint32_t node_of(struct walk *walk, struct call call)
{
	if (call_is_root(call))
		return root_node(walk, call.stack);
	if (call.depth == 0 && walk->stack_nodes[call.stack] != UNKNOWN_NODE)
		return walk->stack_nodes[call.stack];
	const struct stack *stacks = (const struct stack *)walk->table->profile->stacks->data;
	uint32_t stack = call.depth ? stacks[call.stack].caller : call.stack;
	g_array_set_size(walk->path, 0);
	for (; stack >= STACK_ROOTS && walk->stack_nodes[stack] == UNKNOWN_NODE;
	     stack = stacks[stack].caller)
		g_array_append_val(walk->path, stack);
	if (stack == STACK_CUT)
		walk->stack_nodes[stack] = root_node(walk, stack);
	for (uint32_t i = walk->path->len; i-- > 0;) {
		stack = g_array_index(walk->path, uint32_t, i);
		walk->stack_nodes[stack] = extend(walk, (struct call){stack, 0});
	}
	return call.depth ? extend(walk, call) : walk->stack_nodes[call.stack];
}

void flame_add(struct flame *flame, const struct table *table, const GPtrArray *rows)
{
	const struct profile *profile = table->profile;
	g_autofree uint32_t *stack_nodes = g_new0(uint32_t, profile->stacks->len);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_set_size(names, (int)profile->locations->len);
	g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
	struct walk walk = {flame, table, stack_nodes, (uint32_t **)names->pdata, path};
	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];
		progress_step("joining stacks", i, rows->len);
		for (uint32_t j = 0; j < row->share_count; j++) {
			struct share share = row_share(row, j);
			struct figures figures = share_bucket_figures(table, share);
			for (uint32_t k = 0; k < share.bucket_count; k++) {
				uint32_t node = node_of(&walk, share.stacks[k].site);
				for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
					node_at(flame->nodes, node)->weights[weight] +=
					        weight_of(&figures, weight);
			}
		}
	}
}

static void add_weights(struct flame_node *sum, const struct flame_node *node)
{
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
		sum->weights[weight] += node->weights[weight];
}

void flame_sum(struct flame *flame)
{
	for (uint32_t i = flame->nodes->len; i-- > 1;) {
		const struct flame_node *node = node_at(flame->nodes, i);
		add_weights(node_at(flame->nodes, node->caller), node);
	}
}

// A node's largest share of any weight. No callee's exceeds its caller's.
static float *importance_of(const GArray *sums)
{
	float *importance = g_new0(float, sums->len);
	for (uint32_t i = 0; i < sums->len; i++) {
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++) {
			float share = (float)node_at(sums, i)->weights[weight] /
			              (float)MAX(node_at(sums, 0)->weights[weight], 1);
			importance[i] = MAX(importance[i], share);
		}
	}
	return importance;
}

static float importance_to_keep(const float *importance, uint32_t count, uint32_t node_limit)
{
	float least = 0;
	for (uint32_t kept = count; kept > node_limit;) {
		least = MAX(least * 1.5F, 1e-6F);
		kept = 0;
		for (uint32_t i = 0; i < count; i++)
			kept += importance[i] >= least;
	}
	return least;
}

GArray *flame_prune(const struct flame *flame, uint32_t node_limit, uint32_t *places)
{
	const GArray *sums = flame->nodes;
	g_autofree float *importance = importance_of(sums);
	float least = importance_to_keep(importance, sums->len, node_limit);

	GArray *pruned = g_array_new(false, false, sizeof(struct flame_node));
	append_node(pruned, *node_at(sums, 0));
	g_autofree uint32_t *folds = g_new0(uint32_t, sums->len); // by the caller's place
	for (uint32_t i = 1; i < sums->len; i++) {
		struct flame_node node = *node_at(sums, i);
		node.caller = places[node.caller];
		if (node_at(pruned, node.caller)->name & FLAME_FOLDED) {
			places[i] = node.caller;
			node_at(pruned, places[i])->name++;
		} else if (importance[i] >= least) {
			places[i] = append_node(pruned, node);
		} else {
			if (folds[node.caller] == UNKNOWN_NODE)
				folds[node.caller] = append_node(
				        pruned, (struct flame_node){.caller = node.caller,
				                                    .name = FLAME_FOLDED});
			places[i] = folds[node.caller];
			node_at(pruned, places[i])->name++;
			add_weights(node_at(pruned, places[i]), &node);
		}
	}
	return pruned;
}

static void enter_function(struct flame_function *functions, const GArray *nodes, uint32_t index,
                           bool is_outermost)
{
	const struct flame_node *node = node_at(nodes, index);
	struct flame_function *function = &functions[node->name];
	for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++) {
		function->own[weight] += node->weights[weight];
		functions[node_at(nodes, node->caller)->name].own[weight] -= node->weights[weight];
		function->whole[weight] += is_outermost ? node->weights[weight] : 0;
	}
	if (!function->heaviest_node ||
	    node->weights[WEIGHT_FOOTPRINT] >
	            node_at(nodes, function->heaviest_node)->weights[WEIGHT_FOOTPRINT])
		function->heaviest_node = index;
}

struct flame_function *flame_functions(const struct flame *flame)
{
	const GArray *nodes = flame->nodes;
	struct flame_function *functions = g_new0(struct flame_function, flame->names->len);
	g_autofree uint32_t *open_calls = g_new0(uint32_t, flame->names->len);
	for (uint32_t index = node_at(nodes, 0)->first_callee; index;) {
		enter_function(functions, nodes, index, !open_calls[node_at(nodes, index)->name]++);
		uint32_t next = node_at(nodes, index)->first_callee;
		for (; !next && index; index = node_at(nodes, index)->caller) {
			open_calls[node_at(nodes, index)->name]--;
			next = node_at(nodes, index)->next_sibling;
		}
		index = next;
	}
	functions[0] = (struct flame_function){0};
	return functions;
}
