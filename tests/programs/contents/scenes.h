// For programs whose scenes each waste memory in one known way, unless they are built with -DFIXED.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#ifdef FIXED
#define BEFORE(...)
#define AFTER(...) __VA_ARGS__
#else
#define BEFORE(...) __VA_ARGS__
#define AFTER(...)
#endif

static std::mt19937_64 dice(1); // NOLINT: the same values each time
static const int many = 40000;
static const int some = 5000;

// Builds them all, and then frees them all, as most programs do.
template <typename T, typename Fill> static void make(int count, Fill fill)
{
	std::vector<T *> all;
	all.reserve(count);
	for (int i = 0; i < count; i++) {
		all.push_back(new T());
		fill(*all.back(), i);
	}
	for (T *one : all)
		delete one;
}
