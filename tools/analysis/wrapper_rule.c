// Finds wrappers that no list names. A wrapper has several callers, and the caller decides the size
// or the type. Each round climbs past the wrappers found so far and looks at the next call.
#include "analysis/sites.h"
#include "analysis/wrapper_names.h"
#include "base/identity.h"
#include "base/word_map.h"
#include "layout/layout.h"
#include "layout/objc_class.h"

#define MAX_ROUNDS 32
#define MAX_SKIPPED_FRAMES 64
#define MANY 3
#define CROWD 24
#define MIN_FIXED_PART 10
// A wrapper's inner layers have few callers of their own. So many are looked past.
#define MAX_LAYERS 3
#define MAX_OUTER_LAYERS 1

// What a set of blocks asked for.
struct demand {
	uint64_t min_bytes;
	uint64_t max_bytes;
	uint64_t blocks;
	const struct type *type; // NULL unless they all have it
};

struct edge {
	struct call_site *callee;
	struct call_site *caller; // NULL at a root
	struct demand demand;
};

struct node {
	GArray *edges; // uint32_t; NULL until blocks reach the call
	struct demand demand;
	bool direct; // no wrapper lies between it and the allocator
	bool layer;  // passes on several sizes, but for too few callers to tell
};

// The blocks of one stack, and how far up it they have come.
struct climber {
	struct call call;
	struct call_site *site; // of the call; NULL once there is nothing more to learn
	struct demand demand;
	uint8_t layers;
	bool wrapped;
};

struct rule {
	struct sites *sites;
	GArray *nodes; // struct node, by call_site.index
	GArray *edges; // struct edge
	struct word_map *edge_numbers;
	bool settled; // no block could climb further, so each function's calls are all known
	bool sampled; // most callers go unseen, so two must do
	GHashTable *own_work; // for each function, the evidence that it is more than a wrapper
};

static void widen(struct demand *demand, const struct demand *other)
{
	demand->min_bytes = MIN(demand->min_bytes, other->min_bytes);
	demand->max_bytes = MAX(demand->max_bytes, other->max_bytes);
	demand->blocks += other->blocks;
	if (demand->type != other->type)
		demand->type = NULL;
}

static struct node *node_of(struct rule *rule, const struct call_site *site)
{
	if (site->index >= rule->nodes->len)
		g_array_set_size(rule->nodes, rule->sites->all->len);
	return &g_array_index(rule->nodes, struct node, site->index);
}

static struct edge *edge_of(const struct rule *rule, const struct node *node, guint i)
{
	return &g_array_index(rule->edges, struct edge, g_array_index(node->edges, uint32_t, i));
}

static void record(struct rule *rule, const struct climber *climber)
{
	struct call above = call_caller(rule->sites->profile, climber->call);
	struct call_site *caller = call_is_root(above) ? NULL : sites_at(rule->sites, above);
	struct node *node = node_of(rule, climber->site);
	if (!node->edges)
		*node = (struct node){g_array_new(false, false, sizeof(uint32_t)), climber->demand,
		                      false, false};
	else
		widen(&node->demand, &climber->demand);
	node->direct |= !climber->wrapped;
	uint32_t fresh = rule->edges->len;
	uint32_t index = word_map_intern_pair(rule->edge_numbers, climber->site->index,
	                                      caller ? caller->index + 1 : 0, fresh + 1) -
	                 1;
	if (index == fresh) {
		g_array_append_vals(rule->edges,
		                    &(struct edge){climber->site, caller, climber->demand}, 1);
		g_array_append_val(node->edges, index);
	} else {
		widen(&g_array_index(rule->edges, struct edge, index).demand, &climber->demand);
	}
}

// Moves to the first call from here on that is no wrapper, and records the blocks there.
static void arrive(struct rule *rule, struct climber *climber, struct call call)
{
	climber->site = NULL;
	for (int i = 0; i < MAX_SKIPPED_FRAMES && !call_is_root(call); i++) {
		struct call_site *site = sites_at(rule->sites, call);
		if (site->role == CALL_OWN) {
			climber->call = call;
			climber->site = site;
			record(rule, climber);
			return;
		}
		climber->wrapped |= site->role != CALL_AGENT;
		call = call_caller(rule->sites->profile, call);
	}
}

static bool climb(struct rule *rule, struct climber *climber)
{
	if (!climber->site)
		return false;
	if (climber->site->role != CALL_OWN) {
		climber->wrapped = true;
		climber->layers = 0;
	} else if (node_of(rule, climber->site)->layer &&
	           climber->layers < (climber->wrapped ? MAX_OUTER_LAYERS : MAX_LAYERS)) {
		climber->layers++;
	} else {
		return false;
	}
	arrive(rule, climber, call_caller(rule->sites->profile, climber->call));
	return true;
}

// Up to MANY distinct values.
struct variety {
	uint64_t values[MANY];
	int count;
};

static void vary(struct variety *variety, uint64_t value)
{
	for (int i = 0; i < variety->count; i++)
		if (variety->values[i] == value)
			return;
	if (variety->count < MANY)
		variety->values[variety->count++] = value;
}

static uintptr_t *own_work(const struct rule *rule, const struct call_site *site)
{
	return IDENTITY_SLOT(rule->own_work, identity_of(site->module), site->function);
}

// The function allocates in many places, or in one that ignores who calls it.
static bool builds_something(const struct rule *rule, const struct call_site *site)
{
	return *own_work(rule, site) > MANY;
}

static bool has_one_size(const struct demand *demand)
{
	return demand->min_bytes == demand->max_bytes;
}

static bool makes_one_thing(const struct node *node)
{
	return has_one_size(&node->demand) ||
	       (node->demand.type && node->demand.type->kind != TYPE_SCALAR);
}

// What the callers of one call ask for.
struct callers {
	struct variety ranges;
	struct variety fixed_sizes;
	struct variety types;
	struct variety own_classes; // Objective-C classes that are no library's
	struct variety functions;
	guint fixed;    // always ask for the same size
	guint repeated; // came more than once, and so could have varied it
	guint repeated_fixed;
	uint64_t fixed_blocks;
};

static struct callers callers_of(const struct rule *rule, const struct node *node)
{
	struct callers callers = {0};
	for (guint i = 0; i < node->edges->len; i++) {
		const struct edge *edge = edge_of(rule, node, i);
		const struct demand *demand = &edge->demand;
		vary(&callers.ranges, demand->min_bytes << 32 ^ demand->max_bytes);
		if (edge->caller)
			vary(&callers.functions, edge->caller->function);
		if (demand->type)
			vary(&callers.types, identity_of(demand->type->name));
		if (demand->type && demand->type->kind == TYPE_OBJC_CLASS && !demand->type->library)
			vary(&callers.own_classes, identity_of(demand->type->name));
		callers.repeated += demand->blocks > 1;
		if (has_one_size(demand)) {
			vary(&callers.fixed_sizes, demand->min_bytes);
			callers.fixed++;
			callers.repeated_fixed += demand->blocks > 1;
			callers.fixed_blocks += demand->blocks;
		}
	}
	return callers;
}

// Above another wrapper, any busy function sees many sizes. A wrapper's callers often fix theirs.
static bool is_outer_wrapper(const struct call_site *site, const struct node *node,
                             const struct callers *callers)
{
	if (callers->fixed_sizes.count < MANY)
		return false;
	// A name such as string_new tells the reader more than its main caller would.
	if (site->frame->function && callers->fixed_blocks < node->demand.blocks / MIN_FIXED_PART)
		return false;
	if (callers->repeated < MANY)
		return callers->fixed == node->edges->len;
	guint one_in = callers->repeated > CROWD ? 3 : 2;
	return callers->repeated_fixed * one_in >= callers->repeated;
}

static bool is_wrapper(const struct rule *rule, const struct call_site *site,
                       const struct node *node)
{
	struct callers callers = callers_of(rule, node);
	bool likely = wrapper_is_likely(site->frame);
	// A sample may show only the busiest caller.
	if (rule->sampled && likely && node->direct && !makes_one_thing(node))
		return true;
	if (callers.types.count < 2 && (callers.ranges.count < 2 || makes_one_thing(node)))
		return false;
	if (likely)
		return true;
	if (builds_something(rule, site) || !(node->direct || rule->settled))
		return false;
	if (callers.types.count >= 2)
		return true;
	if (!node->direct)
		return is_outer_wrapper(site, node, &callers);
	return rule->sampled || callers.ranges.count >= MANY ||
	       (callers.fixed_sizes.count >= 2 && callers.functions.count >= 2);
}

// A method is a site, unless it is a class method like +alloc, whose callers choose the class: it
// makes several, or it is a root class's and makes a subclass.
static bool makes_instances_for_subclasses(const struct rule *rule, const struct call_site *site,
                                           const struct node *node)
{
	const struct type *type = node->demand.type, *root = type;
	if (*site->name != '+' || !type || type->kind != TYPE_OBJC_CLASS)
		return *site->name == '+' && callers_of(rule, node).own_classes.count >= 2;
	for (int depth = 0; depth < LAYOUT_MAX_DEPTH && objc_class_superclass(root); depth++)
		root = objc_class_superclass(root);
	g_autofree char *start = g_strconcat("+[", root->name, " ", NULL);
	return root != type && g_str_has_prefix(site->name, start);
}

// Where x_malloc is a wrapper, so is x_calloc, however little it was used.
static void judge_families(struct rule *rule)
{
	GPtrArray *all = rule->sites->all;
	g_autoptr(GHashTable) families =
	        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (guint i = 0; i < all->len; i++) {
		const struct call_site *site = all->pdata[i];
		char *family =
		        site->role == CALL_FOUND_WRAPPER ? wrapper_family(site->frame) : NULL;
		if (family)
			g_hash_table_add(families, family);
	}
	for (guint i = 0; i < all->len; i++) {
		struct call_site *site = all->pdata[i];
		g_autofree char *family =
		        site->role == CALL_OWN ? wrapper_family(site->frame) : NULL;
		if (family && g_hash_table_contains(families, family))
			site->role = CALL_FOUND_WRAPPER;
	}
}

static void judge(struct rule *rule)
{
	struct call_site **sites = (void *)rule->sites->all->pdata;
	struct node *nodes = (void *)rule->nodes->data;
	g_hash_table_remove_all(rule->own_work);
	for (guint i = 0; i < rule->nodes->len; i++)
		if (nodes[i].edges)
			*own_work(rule, sites[i]) +=
			        nodes[i].edges->len > 1 && makes_one_thing(&nodes[i]) ? MANY + 1
			                                                              : 1;
	for (guint i = 0; i < rule->nodes->len; i++) {
		if (!nodes[i].edges || sites[i]->role != CALL_OWN ||
		    g_str_equal(sites[i]->name, "main"))
			continue;
		if (wrapper_is_method(sites[i]->frame)) {
			if (makes_instances_for_subclasses(rule, sites[i], &nodes[i]))
				sites[i]->role = CALL_FOUND_WRAPPER;
			continue;
		}
		if (is_wrapper(rule, sites[i], &nodes[i]))
			sites[i]->role = CALL_FOUND_WRAPPER;
		nodes[i].layer = nodes[i].edges->len < MANY && !makes_one_thing(&nodes[i]) &&
		                 !builds_something(rule, sites[i]);
	}
	judge_families(rule);
	// Inner layers were recorded first, so going backwards folds a whole chain of them.
	for (guint i = rule->edges->len; i--;) {
		const struct edge *edge = &g_array_index(rule->edges, struct edge, i);
		if (edge->caller && edge->caller->role == CALL_FOUND_WRAPPER &&
		    nodes[edge->callee->index].layer)
			edge->callee->role = CALL_FOUND_WRAPPER;
	}
}

static void add_climbers(GArray *climbers, const struct process *process)
{
	struct climber *last = NULL;
	for (guint i = 0; i < process->buckets->len; i++) {
		const struct bucket *bucket = &g_array_index(process->buckets, struct bucket, i);
		struct demand demand = {bucket->min_requested, bucket->max_requested,
		                        bucket->blocks[VIEW_TOTAL],
		                        bucket->typing ? bucket->typing->type : NULL};
		if (last && last->call.stack == bucket->stack) {
			widen(&last->demand, &demand);
			continue;
		}
		g_array_append_vals(
		        climbers, &(struct climber){.call.stack = bucket->stack, .demand = demand},
		        1);
		last = &g_array_index(climbers, struct climber, climbers->len - 1);
	}
}

static void node_clear(void *data)
{
	g_clear_pointer(&((struct node *)data)->edges, g_array_unref);
}

void wrapper_rule_apply(struct sites *sites)
{
	g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(struct node));
	g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
	g_auto(WordMap) edge_numbers = {0};
	g_autoptr(GHashTable) own_work = identity_map_new();
	g_autoptr(GArray) array = g_array_sized_new(false, false, sizeof(struct climber),
	                                            sites->profile->stacks->len);
	g_array_set_clear_func(nodes, node_clear);
	struct rule rule = {sites, nodes, edges, &edge_numbers, false, false, own_work};
	for (guint i = 0; i < sites->profile->processes->len; i++) {
		const struct process *process = sites->profile->processes->pdata[i];
		rule.sampled |= process->sample_bytes != 0;
		add_climbers(array, process);
	}
	struct climber *climbers = (void *)array->data;
	for (guint i = 0; i < array->len; i++)
		arrive(&rule, &climbers[i], climbers[i].call);
	for (int round = 0; round < MAX_ROUNDS; round++) {
		judge(&rule);
		bool moved = false;
		for (guint i = 0; i < array->len; i++)
			moved |= climb(&rule, &climbers[i]);
		if (!moved && rule.settled)
			break;
		rule.settled = !moved;
	}
}
