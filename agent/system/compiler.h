#pragma once

#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
#define NOINLINE __attribute__((noinline))
#define EXPORT __attribute__((visibility("default")))
// Lets the compiler reach a variable of another file without the GOT.
#define INTERNAL extern __attribute__((visibility("hidden")))
#define CACHE_ALIGNED __attribute__((aligned(64)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define load_relaxed(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_relaxed(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define add_relaxed(place, value) __atomic_add_fetch(place, value, __ATOMIC_RELAXED)
#define swap_if_equal(place, expected, value) __sync_bool_compare_and_swap(place, expected, value)
#define signal_fence() __atomic_signal_fence(__ATOMIC_SEQ_CST)

// Where a pointer has its tag, with arm64's memory tagging.
#ifdef __aarch64__
#define MEMORY_TAG_MASK (UINT64_C(15) << 56)
#else
#define MEMORY_TAG_MASK UINT64_C(0)
#endif

// The high bits of the result are well mixed.
#define hash_word(word) ((uint64_t)(word)*UINT64_C(0x9e3779b97f4a7c15))

ALWAYS_INLINE uint64_t mix_hash(uint64_t hash, uint64_t word)
{
	return hash_word((hash << 29 | hash >> 35) ^ word);
}
