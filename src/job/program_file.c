/* Reading programs whose primitives are those of the registry. */
#include "ir/text/text.h"
#include "os/file.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

sn_ir *sn_ir_parse(const char *text, size_t size, const char *origin) {
    return parse_program(text, size, origin ? origin : "<text>", sn_prim_find);
}

sn_value *sn_ir_save(sn_ir *ir, const char *path) {
    sn_value *text = print_for_saving(ir);
    return releasing(text, save_text(text, path));
}

sn_ir *sn_ir_load(const char *path) {
    FILE *file = fopen(path, "rbe");
    int error = file ? 0 : errno;
    buffer text = {0};
    /* The parser refuses a NUL byte and too long a text, so there is no need to read past them. */
    for (bool more = file; more && !text.exhausted && text.size <= MAX_TEXT_BYTES;) {
        char chunk[8192];
        size_t size = fread(chunk, 1, sizeof chunk, file);
        error = ferror(file) ? errno : 0;
        buffer_add(&text, chunk, size);
        more = size == sizeof chunk && !memchr(chunk, '\0', size);
    }
    if (file)
        fclose(file);
    sn_ir *ir = error            ? sn_fail(SN_FAULT_IO, "cannot read %s: %s", path, strerror(error))
                : text.exhausted ? out_of_memory()
                                 : sn_ir_parse(text.bytes, text.size, path);
    buffer_free(&text);
    return ir;
}
