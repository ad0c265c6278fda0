// The count is kept in C, because a call into Go for each allocation is slow.
#include <stdlib.h>

#include "_cgo_export.h"

void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));

static size_t left;

static size_t spend(size_t size) {
	if (size > left) assay_exceeded();
	left -= size;
	return size;
}

static void *counted_malloc(size_t size) { return malloc(spend(size)); }
static void *counted_calloc(size_t count, size_t size) { return calloc(1, spend(count * size)); }
static void *counted_realloc(void *old, size_t size) { return realloc(old, spend(size)); }

void assay_limit(size_t bytes) {
	left = bytes;
	ts_set_allocator(counted_malloc, counted_calloc, counted_realloc, free);
}
