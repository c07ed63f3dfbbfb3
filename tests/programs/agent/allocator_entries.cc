// Every form of operator new and delete, and the allocator's own entry points if it has them.
#include "host.h"

#include <dlfcn.h>
#include <new>

template <typename Function> static Function *find(const char *name)
{
	return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

SCENARIO(operators)
{
	const auto line = std::align_val_t{64};
	operator delete(operator new(1));
	operator delete(operator new(2), 2);
	operator delete(operator new(4, std::nothrow), std::nothrow);
	operator delete(operator new(64, line), line);
	operator delete(operator new(128, line), 128, line);
	operator delete(operator new(256, line, std::nothrow), line, std::nothrow);
	operator delete[](operator new[](8));
	operator delete[](operator new[](16), 16);
	operator delete[](operator new[](32, std::nothrow), std::nothrow);
	operator delete[](operator new[](512, line), line);
	operator delete[](operator new[](1024, line), 1024, line);
	operator delete[](operator new[](2048, line, std::nothrow), line, std::nothrow);
}

static void *reserve;

static void give_up()
{
	free(reserve);
	churn(1);
	std::set_new_handler(nullptr);
}

SCENARIO(out_of_memory)
{
	static volatile size_t too_much = SIZE_MAX / 4;
	reserve = counted(40);
	std::set_new_handler(give_up);
	try {
		operator delete(operator new(too_much));
	} catch (const std::bad_alloc &) {
		puts("bad_alloc");
	}
	leak(5);
}

SCENARIO(only_jemalloc)
{
	auto *mallocx = find<void *(size_t, int)>("mallocx");
	void *block = find<void *(void *, size_t, int)>("rallocx")(mallocx(100, 6), 1000, 0);
	REQUIRE(find<size_t(void *, size_t, size_t, int)>("xallocx")(block, 100000, 0, 0) == 1024);
	find<void(void *, size_t, int)>("sdallocx")(block, 1000, 0);
	find<void(void *, int)>("dallocx")(mallocx(10, 0), 0);
	free(mallocx(1, 0));
}

SCENARIO(only_tcmalloc)
{
	auto *allocate = find<void *(size_t)>("tc_malloc");
	find<void(void *)>("tc_free")(
	        find<void *(void *, size_t)>("tc_realloc")(allocate(100), 1000));
	find<void(void *)>("tc_delete")(find<void *(size_t)>("tc_new")(10));
	free(allocate(1));
}

SCENARIO(only_mimalloc)
{
	auto *allocate = find<void *(size_t)>("mi_malloc");
	find<void(void *)>("mi_free")(
	        find<void *(void *, size_t)>("mi_realloc")(allocate(100), 1000));
	free(find<char *(const char *)>("mi_strdup")("nine long"));
	free(find<void *(size_t, size_t)>("mi_malloc_aligned")(1, 64));
}

SCENARIO_MAIN
