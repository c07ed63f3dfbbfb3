#include "capture/raw_timeline.h"

#include "base/order.h"
#include "base/word_map.h"
#include "capture/raw_poll.h"

// Parts of the peak: heaps within the first are as large, and the second is a change to be shown.
#define NEAR_PART 32
#define CHANGE_PART 16
// Polls that are further apart than both of these leave a gap.
#define GAP_PART 32
#define MIN_GAP_NS 20000000
#define MAX_PROCESSES_WITH_PARTS 64
#define MAX_BYTES (UINT64_C(1) << 56)

static struct timeline_point *point_at(const GArray *points, guint index)
{
	return &g_array_index(points, struct timeline_point, index);
}

static uint64_t distance(uint64_t one, uint64_t other)
{
	return MAX(one, other) - MIN(one, other);
}

static uint64_t without(uint64_t bytes, uint64_t part)
{
	return MIN(bytes - MIN(bytes, part), MAX_BYTES);
}

static int compare_points(const void *left_data, const void *right_data)
{
	const struct timeline_point *left = left_data;
	const struct timeline_point *right = right_data;
	return ORDER(left->time_ns, right->time_ns) ?: ORDER(right->kind, left->kind);
}

static int compare_parts(const void *left, const void *right)
{
	return ORDER(((const struct timeline_part *)left)->bucket,
	             ((const struct timeline_part *)right)->bucket);
}

static double scale_of(const struct process *process, uint32_t index)
{
	const struct bucket *bucket = &g_array_index(process->buckets, struct bucket, index);
	for (int view = VIEW_COUNT; process->sample_bytes && view--;) {
		struct amount amount = bucket_amount(bucket, view);
		if (amount.blocks)
			return 1 / amount_sample_probability(&amount, process->sample_bytes);
	}
	return 1;
}

static void add_parts(struct process *process, struct timeline_point *point, const void *slot_data,
                      size_t count)
{
	GArray *parts = process->timeline_parts;
	point->first_part = parts->len;
	for (const struct sketch_slot *slot = slot_data; count--; slot++) {
		uint64_t number =
		        slot->bytes ? word_map_get(&process->buckets_of_ids, slot->id) : 0;
		double bytes = number ? (double)slot->bytes * scale_of(process, number - 1) : 0;
		if (number && ABS(bytes) < TIMELINE_MAX_PART_BYTES)
			g_array_append_vals(parts, &(struct timeline_part){number - 1, bytes}, 1);
	}
	point->part_count = parts->len - point->first_part;
	if (point->part_count)
		qsort(&g_array_index(parts, struct timeline_part, point->first_part),
		      point->part_count, sizeof(struct timeline_part), compare_parts);
}

static struct timeline_point point_of(struct raw_timed_point raw, enum point_kind kind)
{
	return (struct timeline_point){MIN(raw.time_ns, INT64_MAX), raw.footprint_bytes,
	                               raw.requested_bytes, .kind = kind};
}

static void set_footprint(struct timeline_point *point, uint64_t bytes)
{
	point->requested_bytes = point->requested_bytes >= point->footprint_bytes
	                                 ? bytes
	                                 : (uint64_t)((unsigned __int128)point->requested_bytes *
	                                              bytes / point->footprint_bytes);
	point->footprint_bytes = bytes;
}

// The buckets have the exact figures, unless they are samples or are shared with another process.
static void take_from_buckets(const struct process *process, enum view view,
                              struct timeline_point *point)
{
	if (process->sample_bytes || process->lender)
		return;
	point->footprint_bytes = point->requested_bytes = 0;
	for (guint i = 0; i < process->buckets->len; i++) {
		struct amount amount =
		        bucket_amount(&g_array_index(process->buckets, struct bucket, i), view);
		point->footprint_bytes += amount.usable_bytes + amount.overhead_bytes;
		point->requested_bytes += amount.requested_bytes;
	}
}

// Puts the points in order, one for each time. Threads can make a total seem higher than the peak.
static void settle(GArray *points, uint64_t peak_bytes)
{
	g_array_sort(points, compare_points);
	guint kept = 0;
	for (guint i = 0; i < points->len; i++) {
		struct timeline_point point = *point_at(points, i);
		set_footprint(&point, MIN(point.footprint_bytes, peak_bytes));
		if (!kept || point_at(points, kept - 1)->time_ns != point.time_ns)
			*point_at(points, kept++) = point;
	}
	g_array_set_size(points, kept);
}

static void read_highest_of_intervals(struct process *process, const struct raw_header *header)
{
	for (size_t i = 0; i < RAW_TIMELINE_POINTS; i++) {
		struct raw_timeline_point seen = header->timeline[i];
		struct timeline_point point = {.time_ns = i * header->timeline_interval_ns,
		                               .footprint_bytes = seen.footprint_bytes,
		                               .requested_bytes = seen.requested_bytes};
		if (seen.footprint_bytes || seen.requested_bytes)
			g_array_append_val(process->timeline, point);
	}
}

// Returns the highest.
static struct raw_timed_point read_intervals(GArray *points, const struct raw_timeline *timed)
{
	struct raw_timed_point highest = {0};
	for (size_t i = 0; i < RAW_TIMELINE_INTERVALS; i++) {
		const struct raw_interval *interval = &timed->intervals[i];
		const struct raw_timed_point seen[] = {interval->high, interval->low,
		                                       interval->last};
		for (size_t k = 0; k < G_N_ELEMENTS(seen); k++) {
			struct timeline_point point = point_of(seen[k], POINT_TOTAL);
			if (point.time_ns)
				g_array_append_val(points, point);
		}
		if (interval->high.footprint_bytes > highest.footprint_bytes)
			highest = interval->high;
	}
	return highest;
}

static void read_summits(struct raw_reader *reader)
{
	struct process *process = reader->process;
	const GPtrArray *chunks = reader->file->chunks;
	for (guint i = 0, count = 0; i < chunks->len && count < RAW_MAX_SUMMITS; i++) {
		const struct raw_copy *copy = chunks->pdata[i];
		if (!copy || copy->header.kind != RAW_CHUNK_SUMMIT)
			continue;
		const struct raw_summit *summit = (const void *)(&copy->header + 1);
		struct timeline_point point = point_of(summit->point, POINT_SUMMIT);
		if (!point.time_ns)
			continue;
		count++;
		point.max_rss_bytes = MIN(summit->max_rss_bytes, MAX_BYTES);
		add_parts(process, &point, summit->slots, RAW_SUMMIT_SLOTS);
		g_array_append_val(process->timeline, point);
	}
}

static void read_changes_since_fork(struct raw_reader *reader, struct timeline_point *end)
{
	struct raw_poll poll = {0};
	if (raw_poll_read(reader->file, &poll))
		add_parts(reader->process, end, poll.slots->data, poll.slots->len);
	raw_poll_clear(&poll);
}

void raw_timeline_read(struct raw_reader *reader)
{
	struct process *process = reader->process;
	const struct raw_header *header = &reader->file->header;
	const struct raw_timeline *timed = &header->timed;
	GArray *points = process->timeline;
	if (!(header->flags & RAW_TIMED_POINTS)) {
		read_highest_of_intervals(process, header);
		return;
	}
	struct timeline_point peak = point_of(read_intervals(points, timed), POINT_PEAK);
	read_summits(reader);
	peak.time_ns = MIN(timed->peak_ns, INT64_MAX);
	set_footprint(&peak, process->lender && !process->sample_bytes
	                             ? process_peak_footprint(process)
	                             : MIN(timed->peak_bytes, MAX_BYTES));
	take_from_buckets(process, VIEW_PEAK, &peak);
	g_array_append_val(points, peak);

	struct timeline_point end = point_of(timed->latest, POINT_END);
	for (guint i = 0; i < points->len; i++)
		end.time_ns = MAX(end.time_ns, point_at(points, i)->time_ns +
		                                       (point_at(points, i)->kind != POINT_TOTAL));
	end.rss_bytes = without(timed->end_rss_bytes, header->agent_rss_bytes);
	take_from_buckets(process, VIEW_EXIT, &end);
	if (header->flags & RAW_FORKED)
		read_changes_since_fork(reader, &end);
	g_array_append_val(points, end);
	settle(points, peak.footprint_bytes);
}

static uint64_t highest_footprint(const struct process *process)
{
	uint64_t bytes = 0;
	for (guint i = 0; i < process->timeline->len; i++)
		bytes = MAX(bytes, point_at(process->timeline, i)->footprint_bytes);
	return bytes;
}

// A point that no poll saw takes what it lacks from the nearest one, if the heap was as large.
static void borrow_from_polls(GArray *points, guint index, uint64_t near_bytes)
{
	struct timeline_point *point = point_at(points, index);
	const struct timeline_point *nearest = NULL;
	for (guint step = -1U; step != 3; step += 2) {
		for (guint at = index + step; at < points->len; at += step) {
			const struct timeline_point *other = point_at(points, at);
			if (distance(other->footprint_bytes, point->footprint_bytes) > near_bytes)
				break;
			if (other->kind != POINT_POLL)
				continue;
			if (!nearest || distance(other->time_ns, point->time_ns) <
			                        distance(nearest->time_ns, point->time_ns))
				nearest = other;
			break;
		}
	}
	if (!nearest)
		return;
	point->rss_bytes = point->rss_bytes ?: nearest->rss_bytes;
	if (point->kind == POINT_TOTAL) {
		point->kind = POINT_NEAR;
		point->first_part = nearest->first_part;
		point->part_count = nearest->part_count;
	}
}

// Whether one of the agent's points shows what the points on both sides do not.
static bool was_missed(const struct timeline_point *before, const struct timeline_point *point,
                       const struct timeline_point *after, uint64_t change_bytes, uint64_t gap_ns)
{
	uint64_t from = before->footprint_bytes, bytes = point->footprint_bytes;
	uint64_t to = after->footprint_bytes;
	return distance(from, bytes) > change_bytes &&
	       (point->kind == POINT_NEAR || after->time_ns - point->time_ns > gap_ns ||
	        bytes > MAX(from, to) + change_bytes || bytes + change_bytes < MIN(from, to));
}

static bool is_agents(const struct timeline_point *point)
{
	return point->kind == POINT_TOTAL || point->kind == POINT_NEAR;
}

// The last point is the end.
static void drop_needless(GArray *points, uint64_t peak_bytes)
{
	uint64_t gap_ns = MAX(point_at(points, points->len - 1)->time_ns / GAP_PART, MIN_GAP_NS);
	struct timeline_point before = {0};
	guint kept = 0;
	for (guint i = 0, next = 0; i < points->len; i++) {
		for (next = MAX(next, i); is_agents(point_at(points, next));)
			next++;
		if (next == i || was_missed(&before, point_at(points, i), point_at(points, next),
		                            peak_bytes / CHANGE_PART, gap_ns))
			*point_at(points, kept++) = before = *point_at(points, i);
	}
	g_array_set_size(points, kept);
}

void raw_timeline_add_polls(struct process *process, const GArray *polls)
{
	GArray *points = process->timeline;
	if (!polls->len || !points->len || point_at(points, points->len - 1)->kind != POINT_END)
		return;
	uint64_t peak_bytes = highest_footprint(process);
	// A process that was killed, or still runs, has lived on since the agent's last point.
	struct timeline_point *end = point_at(points, points->len - 1);
	end->time_ns = MAX(end->time_ns,
	                   g_array_index(polls, struct raw_poll, polls->len - 1).point.time_ns + 1);
	process->duration_ns = MAX(process->duration_ns, end->time_ns);
	for (guint i = 0; i < polls->len; i++) {
		const struct raw_poll *poll = &g_array_index(polls, struct raw_poll, i);
		struct timeline_point point = poll->point;
		add_parts(process, &point, poll->slots->data, poll->slots->len);
		g_array_append_val(points, point);
	}
	settle(points, peak_bytes);
	// Only a process that was seen to the end has a sure max RSS.
	for (guint i = 0; i < points->len; i++) {
		struct timeline_point *point = point_at(points, i);
		if (process->private_bytes)
			point->rss_bytes = MIN(point->rss_bytes, process->max_rss_bytes);
		else
			process->max_rss_bytes = MAX(process->max_rss_bytes, point->rss_bytes);
	}
	for (guint i = 0; i < points->len; i++)
		if (point_at(points, i)->kind != POINT_POLL)
			borrow_from_polls(points, i, peak_bytes / NEAR_PART);
	drop_needless(points, peak_bytes);
}

struct sized_process {
	uint64_t bytes;
	struct process *process;
};

static int compare_sizes(const void *left, const void *right)
{
	return ORDER(((const struct sized_process *)right)->bytes,
	             ((const struct sized_process *)left)->bytes);
}

void timelines_limit_parts(struct profile *profile)
{
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(struct sized_process));
	for (guint i = 0; i < profile->processes->len; i++) {
		struct process *process = profile->processes->pdata[i];
		if (process->timeline_parts->len)
			g_array_append_vals(
			        order, &(struct sized_process){highest_footprint(process), process},
			        1);
	}
	g_array_sort(order, compare_sizes);
	for (guint i = MAX_PROCESSES_WITH_PARTS; i < order->len; i++) {
		struct process *process = g_array_index(order, struct sized_process, i).process;
		g_array_set_size(process->timeline_parts, 0);
		for (guint k = 0; k < process->timeline->len; k++) {
			struct timeline_point *point = point_at(process->timeline, k);
			point->first_part = point->part_count = 0;
			point->kind = point->kind < POINT_PEAK ? POINT_TOTAL : point->kind;
		}
	}
}
