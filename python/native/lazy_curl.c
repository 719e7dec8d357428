/* Loads libcurl at the first request, and not when the module is imported.
 *
 * On Linux, libcurl and the thirty libraries that it needs take about as long to load as Python
 * takes to start. So the module links the stand-ins in this file, each of which calls the real
 * function of its name. When the engine starts to use another of libcurl's functions, add it to
 * the struct, to find_functions and to the stand-ins.
 *
 * What is opened is not libcurl itself but an empty library beside the module, which needs
 * libcurl. That way auditwheel puts libcurl in a wheel, and that copy is the one that is found. */

/* libcurl wraps three functions in macros, which would rewrite the stand-ins of those names. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#undef curl_easy_getinfo
#undef curl_easy_setopt
#undef curl_multi_setopt

#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The real functions. They are written once, before any other thread can call a stand-in. */
static struct {
    __typeof__(curl_global_init) *global_init;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    __typeof__(curl_easy_getinfo) *easy_getinfo;
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_getdate) *getdate;
    __typeof__(curl_multi_add_handle) *multi_add_handle;
    __typeof__(curl_multi_cleanup) *multi_cleanup;
    __typeof__(curl_multi_info_read) *multi_info_read;
    __typeof__(curl_multi_init) *multi_init;
    __typeof__(curl_multi_remove_handle) *multi_remove_handle;
    __typeof__(curl_multi_setopt) *multi_setopt;
    __typeof__(curl_multi_socket_action) *multi_socket_action;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
    __typeof__(curl_url) *url;
    __typeof__(curl_url_cleanup) *url_cleanup;
    __typeof__(curl_url_set) *url_set;
} real;

/* Opens the empty library in this module's folder. Returns NULL if it cannot. */
static void *open_library(void) {
    Dl_info module;
    if (dladdr(&real, &module) == 0)
        return NULL;
    const char *last_slash = strrchr(module.dli_fname, '/');
    if (last_slash == NULL)
        return NULL;

    int folder_length = (int)(last_slash - module.dli_fname);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", folder_length, module.dli_fname, CURL_LOADER_NAME);
    return dlopen(path, RTLD_NOW);
}

static void find_functions(void *library) {
    real.global_init = dlsym(library, "curl_global_init");
    real.easy_cleanup = dlsym(library, "curl_easy_cleanup");
    real.easy_getinfo = dlsym(library, "curl_easy_getinfo");
    real.easy_init = dlsym(library, "curl_easy_init");
    real.easy_setopt = dlsym(library, "curl_easy_setopt");
    real.easy_strerror = dlsym(library, "curl_easy_strerror");
    real.getdate = dlsym(library, "curl_getdate");
    real.multi_add_handle = dlsym(library, "curl_multi_add_handle");
    real.multi_cleanup = dlsym(library, "curl_multi_cleanup");
    real.multi_info_read = dlsym(library, "curl_multi_info_read");
    real.multi_init = dlsym(library, "curl_multi_init");
    real.multi_remove_handle = dlsym(library, "curl_multi_remove_handle");
    real.multi_setopt = dlsym(library, "curl_multi_setopt");
    real.multi_socket_action = dlsym(library, "curl_multi_socket_action");
    real.slist_append = dlsym(library, "curl_slist_append");
    real.slist_free_all = dlsym(library, "curl_slist_free_all");
    real.url = dlsym(library, "curl_url");
    real.url_cleanup = dlsym(library, "curl_url_cleanup");
    real.url_set = dlsym(library, "curl_url_set");
}

/* The engine calls this once, before the other functions, and calls none of them if it fails. */
CURLcode curl_global_init(long flags) {
    void *library = open_library();
    if (library == NULL)
        return CURLE_FAILED_INIT;
    find_functions(library);
    return real.global_init(flags);
}

/* The next three take a pointer, a long or a curl_off_t last, and pass it on as a pointer. */
_Static_assert(sizeof(void *) == sizeof(curl_off_t), "an option's value must fit a pointer");

CURLcode curl_easy_getinfo(CURL *curl, CURLINFO info, ...) {
    va_list rest;
    va_start(rest, info);
    void *result = va_arg(rest, void *);
    va_end(rest);
    return real.easy_getinfo(curl, info, result);
}

CURLcode curl_easy_setopt(CURL *curl, CURLoption option, ...) {
    va_list rest;
    va_start(rest, option);
    void *value = va_arg(rest, void *);
    va_end(rest);
    return real.easy_setopt(curl, option, value);
}

CURLMcode curl_multi_setopt(CURLM *multi, CURLMoption option, ...) {
    va_list rest;
    va_start(rest, option);
    void *value = va_arg(rest, void *);
    va_end(rest);
    return real.multi_setopt(multi, option, value);
}

void curl_easy_cleanup(CURL *curl) { real.easy_cleanup(curl); }

CURL *curl_easy_init(void) { return real.easy_init(); }

const char *curl_easy_strerror(CURLcode code) { return real.easy_strerror(code); }

time_t curl_getdate(const char *text, const time_t *unused) { return real.getdate(text, unused); }

CURLMcode curl_multi_add_handle(CURLM *multi, CURL *curl) {
    return real.multi_add_handle(multi, curl);
}

CURLMcode curl_multi_cleanup(CURLM *multi) { return real.multi_cleanup(multi); }

CURLMsg *curl_multi_info_read(CURLM *multi, int *messages_left) {
    return real.multi_info_read(multi, messages_left);
}

CURLM *curl_multi_init(void) { return real.multi_init(); }

CURLMcode curl_multi_remove_handle(CURLM *multi, CURL *curl) {
    return real.multi_remove_handle(multi, curl);
}

CURLMcode curl_multi_socket_action(CURLM *multi, curl_socket_t socket, int events, int *running) {
    return real.multi_socket_action(multi, socket, events, running);
}

struct curl_slist *curl_slist_append(struct curl_slist *list, const char *line) {
    return real.slist_append(list, line);
}

void curl_slist_free_all(struct curl_slist *list) { real.slist_free_all(list); }

CURLU *curl_url(void) { return real.url(); }

void curl_url_cleanup(CURLU *handle) { real.url_cleanup(handle); }

CURLUcode curl_url_set(CURLU *handle, CURLUPart what, const char *part, unsigned int flags) {
    return real.url_set(handle, what, part, flags);
}
