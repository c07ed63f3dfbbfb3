// C++'s operator new and delete, by their mangled names and by tcmalloc's and mimalloc's. The
// standard library's own are built on malloc and need no hook.
#include "agent/hooks/forward.h"

#define NEW_HOOKS(plain, nothrow, aligned, aligned_nothrow) \
	MALLOC_HOOK(plain) \
	ALLOCATING_HOOK(nothrow, (size_t size, const void *tag), (size, tag), size, 0) \
	ALLOCATING_HOOK(aligned, (size_t size, size_t alignment), (size, alignment), size, \
	                alignment) \
	ALLOCATING_HOOK(aligned_nothrow, (size_t size, size_t alignment, const void *tag), \
	                (size, alignment, tag), size, alignment)

#define DELETE_HOOKS(plain, nothrow, sized, aligned, aligned_nothrow, sized_aligned) \
	FREE_HOOK(plain) \
	FREE_HOOK_2(nothrow) \
	FREE_HOOK_2(sized) \
	FREE_HOOK_2(aligned) \
	FREE_HOOK_3(aligned_nothrow) \
	FREE_HOOK_3(sized_aligned)

NEW_HOOKS(_Znwm, _ZnwmRKSt9nothrow_t, _ZnwmSt11align_val_t, _ZnwmSt11align_val_tRKSt9nothrow_t)
NEW_HOOKS(_Znam, _ZnamRKSt9nothrow_t, _ZnamSt11align_val_t, _ZnamSt11align_val_tRKSt9nothrow_t)
NEW_HOOKS(tc_new, tc_new_nothrow, tc_new_aligned, tc_new_aligned_nothrow)
NEW_HOOKS(tc_newarray, tc_newarray_nothrow, tc_newarray_aligned, tc_newarray_aligned_nothrow)
NEW_HOOKS(mi_new, mi_new_nothrow, mi_new_aligned, mi_new_aligned_nothrow)

DELETE_HOOKS(_ZdlPv, _ZdlPvRKSt9nothrow_t, _ZdlPvm, _ZdlPvSt11align_val_t,
             _ZdlPvSt11align_val_tRKSt9nothrow_t, _ZdlPvmSt11align_val_t)
DELETE_HOOKS(_ZdaPv, _ZdaPvRKSt9nothrow_t, _ZdaPvm, _ZdaPvSt11align_val_t,
             _ZdaPvSt11align_val_tRKSt9nothrow_t, _ZdaPvmSt11align_val_t)
DELETE_HOOKS(tc_delete, tc_delete_nothrow, tc_delete_sized, tc_delete_aligned,
             tc_delete_aligned_nothrow, tc_delete_sized_aligned)
DELETE_HOOKS(tc_deletearray, tc_deletearray_nothrow, tc_deletearray_sized, tc_deletearray_aligned,
             tc_deletearray_aligned_nothrow, tc_deletearray_sized_aligned)
