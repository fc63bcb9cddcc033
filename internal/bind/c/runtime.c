// This is the part of the library's C that is the same for every game. The header comes before it.

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_SIZE = 1024, BLOCK_HEADER = 16, SMALLEST_BLOCK = 4096 };
enum { METHOD_CHECK, METHOD_FREE, METHOD_LISTEN };

int32_t template_call(uint32_t handle, uint32_t method, uint64_t arg, void *in, size_t in_size, void *out, void *message);

// A buffer is a chain of blocks, since earlier results must not move. Each starts with the
// address of the one before.
static void **block_before(void *data) { return (void **)((char *)data - BLOCK_HEADER); }

static void free_blocks(void *data) {
    while (data) {
        void **block = block_before(data);
        data = *block;
        free(block);
    }
}

bool template_buffer_grow(TemplateBuffer *buffer, size_t size) {
    size_t capacity = 2 * (size + buffer->capacity) + SMALLEST_BLOCK;
    void **block = malloc(BLOCK_HEADER + capacity);
    if (!block) return false;
    *block = buffer->data;
    *buffer = (TemplateBuffer){.data = (char *)block + BLOCK_HEADER, .capacity = capacity};
    return true;
}

void template_buffer_reset(TemplateBuffer *buffer) {
    if (!buffer || !buffer->data) return;
    free_blocks(*block_before(buffer->data));
    *block_before(buffer->data) = NULL;
    buffer->used = 0;
}

void template_buffer_free(TemplateBuffer *buffer) {
    if (!buffer) return;
    free_blocks(buffer->data);
    *buffer = (TemplateBuffer){0};
}

// This is only a pointer, because a Go library's thread-local memory comes out of a small reserve.
static _Thread_local char *last_error;

const char *template_error_message(void) { return last_error ? last_error : ""; }

const char *template_error_reason(void) { return last_error ? last_error + strlen(last_error) + 1 : ""; }

static TemplateErrorCode call(uint32_t handle, uint32_t method, uint64_t arg, const void *in, TemplateBuffer *out) {
    char message[MESSAGE_SIZE];
    TemplateErrorCode code = template_call(handle, method, arg, (void *)in, 0, out, message);
    if (code == TEMPLATE_OK) return code;
    if (!last_error) last_error = malloc(MESSAGE_SIZE);
    if (last_error) memcpy(last_error, message, MESSAGE_SIZE);
    return code;
}

// Makes a call whose result has pointers, which lead into the buffer.
static inline TemplateErrorCode call_into(uint32_t handle, uint32_t method, uint64_t arg, const void *in, TemplateBuffer *buffer, void *result, size_t size) {
    TemplateErrorCode code = call(handle, method, arg, in, result ? buffer : NULL);
    if (code == TEMPLATE_OK) memmove(result, buffer->last, size);
    else if (result) memset(result, 0, size);
    return code;
}

// Makes a call whose result has none, and so is its own buffer.
static inline TemplateErrorCode call_for(uint32_t handle, uint32_t method, uint64_t arg, const void *in, void *result, size_t size) {
    TemplateBuffer own = {.data = result, .capacity = size};
    return call_into(handle, method, arg, in, &own, result, size);
}

static inline TemplateString string_of(const char *text) { return (TemplateString){text, text ? strlen(text) : 0}; }

TemplateErrorCode template_check(uint64_t fingerprint) { return call(0, METHOD_CHECK, fingerprint, NULL, NULL); }

TemplateErrorCode template_free(uint32_t handle) { return call(handle, METHOD_FREE, 0, NULL, NULL); }

TemplateErrorCode template_listen(uint32_t handle, TemplateEventKind kind) { return call(handle, METHOD_LISTEN, kind, NULL, NULL); }
