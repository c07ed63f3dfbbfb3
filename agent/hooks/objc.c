// The calls in which an Objective-C runtime gives a block its class. The plain runtimes do it in
// class_createInstance and object_copy. GNUstep base allocates by itself, and then calls
// object_setClass; its NSAllocateObject cannot be hooked, as +alloc calls it directly.
#include "agent/hooks/hook.h"
#include "agent/ledger/claim.h"
#include "agent/objc/classes.h"
#include "agent/objc/objects.h"
#include "agent/system/libc.h"

#include <dlfcn.h>
#include <errno.h>

// Under a hidden version, which the loader binds to but dlsym does not find.
#define HIDDEN_FROM_DLSYM(name) __asm__(".symver " #name ", " #name "@HEAPSLACK_HIDDEN, remove")

HOOK(class_createInstance, HOOK_FOR_LATE_RUNTIME);
HOOK(object_setClass, HOOK_FOR_LATE_RUNTIME);
// Plain C programs have functions of this name too.
HOOK(object_copy, HOOK_IF_RUNTIMES);
HOOK(objc_setAssociatedObject, HOOK_IF_RUNTIMES);
HOOK(object_addMethod_np, HOOK_IF_RUNTIMES);
HOOK(objc_send_initialize, HOOK_IF_RUNTIMES);
HOOK(_Block_copy, HOOK_IF_DEFINED);

static bool runtime_is_bound;

static bool bind_runtime(void *scope)
{
	struct objc_runtime runtime;
#define BIND(name) (runtime.name = dlsym(scope, #name))
	if (!BIND(class_getName) || !BIND(class_getInstanceSize) || !BIND(class_getSuperclass) ||
	    !BIND(class_copyIvarList) || !BIND(ivar_getName) || !BIND(ivar_getTypeEncoding) ||
	    !BIND(ivar_getOffset) || !BIND(class_isMetaClass))
		return false;
	runtime.has_sized_ivars =
	        module_at(dlsym(scope, "__objc_load")) == module_at(runtime.class_getName);
	objc_runtime = runtime;
	store_release(&runtime_is_bound, true);
	return true;
}

static void bind_linked_runtime(void)
{
	if (!object_setClass_hook.withdrawn)
		bind_runtime(RTLD_NEXT);
}

ON_START(START_HOOKS, bind_linked_runtime);

// A runtime that was loaded later may be visible only to the library that needed it. It stays
// loaded from here on.
static COLD void *find_late_runtime(struct hook *hook, const void *caller)
{
	int host_errno = errno;
	struct unrecorded_section section = unrecorded_enter();
	void *pending_error = libc_set_dlerror_aside();
	Dl_info info = {0};
	dladdr(caller, &info);
	const char *libraries[] = {"libobjc.so.4", "libobjc.so.4.6", "libobjfwrt.so.1",
	                           info.dli_fname};
	void *next = NULL;
	for (size_t index = 0; index < COUNT_OF(libraries) && !next; index++) {
		void *scope = dlopen(libraries[index], RTLD_LAZY | RTLD_NOLOAD);
		if (scope && (next = dlsym(scope, hook->name)) && !runtime_is_bound)
			bind_runtime(scope);
	}
	libc_restore_dlerror(pending_error);
	unrecorded_leave(section);
	errno = host_errno;
	store_release(&hook->next, next);
	return next;
}

ALWAYS_INLINE void *next_in_runtime(struct hook *hook, const void *caller)
{
	return hook_next(hook) ?: find_late_runtime(hook, caller);
}

// libobjc2's small objects, and the class 0xdeadface that GNUstep gives the dying, are no
// addresses.
ALWAYS_INLINE bool is_address(const void *pointer)
{
	return (uintptr_t)pointer % 8 == 0 && (intptr_t)pointer > 0;
}

ALWAYS_INLINE void *note_new_object(void *object)
{
	if (is_address(object) && load_acquire(&runtime_is_bound))
		record_object(object, *(const void **)object, false);
	return object;
}

EXPORT void *class_createInstance(const void *class, size_t extra_bytes)
{
	__typeof__(class_createInstance) *next =
	        next_in_runtime(&class_createInstance_hook, __builtin_return_address(0));
	return next ? note_new_object(next(class, extra_bytes)) : NULL;
}
HIDDEN_FROM_DLSYM(class_createInstance);

EXPORT void *object_copy(const void *object, size_t extra_bytes)
{
	return note_new_object(NEXT(object_copy)(object, extra_bytes));
}

static NOINLINE const void *record_and_set_class(void *object, const void *class,
                                                 const void *caller)
{
	const void *(*next)(void *, const void *) = next_in_runtime(&object_setClass_hook, caller);
	if (is_address(object) && load_acquire(&runtime_is_bound))
		record_object(object, is_address(class) ? class : NULL, !*(const void **)object);
	return next ? next(object, class) : NULL;
}

EXPORT const void *object_setClass(void *object, const void *class)
{
	__typeof__(object_setClass) *next = NEXT_STARTED(object_setClass);
	bool matters = is_address(class) ? object_may_be_counted(object) : object_is_unread();
	return likely(next) && !matters
	               ? next(object, class)
	               : record_and_set_class(object, class, __builtin_return_address(0));
}
HIDDEN_FROM_DLSYM(object_setClass);

EXPORT const void *_Block_copy(const void *closure)
{
	const void *copy = NEXT(_Block_copy)(closure);
	if (copy && copy != closure && load_acquire(&runtime_is_bound))
		record_closure(copy);
	return copy;
}

// NULL unless the object is an instance.
static const void *class_of_instance(const void *object)
{
	const void *class = is_address(object) && load_acquire(&runtime_is_bound)
	                            ? *(const void **)object
	                            : NULL;
	return class && !objc_runtime.class_isMetaClass(class) ? class : NULL;
}

ALWAYS_INLINE void start_association(const void *object)
{
	const void *class = class_of_instance(object);
	if (class)
		record_association_start(class_behind_hidden(class), __builtin_frame_address(0));
}

EXPORT void objc_setAssociatedObject(void *object, const void *key, void *value, uintptr_t policy)
{
	start_association(object);
	NEXT(objc_setAssociatedObject)(object, key, value, policy);
	claim_end();
}

// GNUstep base observes an object by adding methods to that same hidden class.
EXPORT unsigned char object_addMethod_np(void *object, const void *selector, const void *code,
                                         const char *types)
{
	start_association(object);
	unsigned char added = NEXT(object_addMethod_np)(object, selector, code, types);
	claim_end();
	return added;
}

// libobjc2 calls this at the first message to a class, and so makes a dispatch table for each
// object that has associations.
EXPORT void objc_send_initialize(void *object)
{
	const void *class = class_of_instance(object);
	const void *owner = class ? class_behind_hidden(class) : NULL;
	if (owner == class) {
		NEXT(objc_send_initialize)(object);
		return;
	}
	record_association_start(owner, __builtin_frame_address(0));
	NEXT(objc_send_initialize)(object);
	claim_end();
}
