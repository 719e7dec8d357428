/* libcurl and the thirty libraries that it needs take about as long to load as Python takes to
 * start. So the module links these stand-ins instead, and the first request loads the real ones.
 *
 * It opens libsennit_curl.so, an empty library beside the module that does nothing but need
 * libcurl. That way auditwheel puts libcurl in a wheel, and that copy is the one found. */
#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static void *library;

static void *real(_Atomic(void *) *known, const char *name) {
    if (library && !atomic_load(known))
        atomic_store(known, dlsym(library, name));
    return atomic_load(known);
}

/* The engine calls this once, and nothing else if it fails. */
int curl_global_init(long flags) {
    Dl_info module;
    char path[PATH_MAX];
    if (!dladdr((void *)&library, &module) || !strrchr(module.dli_fname, '/'))
        return 1;
    snprintf(path, sizeof path, "%.*s/libsennit_curl.so",
             (int)(strrchr(module.dli_fname, '/') - module.dli_fname), module.dli_fname);
    library = dlopen(path, RTLD_NOW);
    return library ? ((int (*)(long))dlsym(library, __func__))(flags) : 1;
}

#define FORWARD(type, name, parameters, ...)                                                       \
    type name parameters {                                                                         \
        static _Atomic(void *) known;                                                              \
        return ((__typeof__(name) *)real(&known, #name))(__VA_ARGS__);                             \
    }

/* An option's value is a pointer, a long or a curl_off_t. */
_Static_assert(sizeof(void *) == sizeof(long long), "they must all have one size");
#define FORWARD_OPTION(name)                                                                       \
    int name(void *handle, int option, ...) {                                                      \
        static _Atomic(void *) known;                                                              \
        va_list rest;                                                                              \
        va_start(rest, option);                                                                    \
        void *value = va_arg(rest, void *);                                                        \
        va_end(rest);                                                                              \
        return ((__typeof__(name) *)real(&known, #name))(handle, option, value);                   \
    }

// clang-format off
FORWARD_OPTION(curl_easy_getinfo)
FORWARD_OPTION(curl_easy_setopt)
FORWARD_OPTION(curl_multi_setopt)
FORWARD(void, curl_easy_cleanup, (void *easy), easy)
FORWARD(void *, curl_easy_init, (void), )
FORWARD(const char *, curl_easy_strerror, (int code), code)
FORWARD(time_t, curl_getdate, (const char *text, const time_t *now), text, now)
FORWARD(int, curl_multi_add_handle, (void *multi, void *easy), multi, easy)
FORWARD(int, curl_multi_cleanup, (void *multi), multi)
FORWARD(void *, curl_multi_info_read, (void *multi, int *left), multi, left)
FORWARD(void *, curl_multi_init, (void), )
FORWARD(int, curl_multi_remove_handle, (void *multi, void *easy), multi, easy)
FORWARD(int, curl_multi_socket_action, (void *multi, int fd, int events, int *running), multi, fd, events, running)
FORWARD(void *, curl_slist_append, (void *list, const char *line), list, line)
FORWARD(void, curl_slist_free_all, (void *list), list)
