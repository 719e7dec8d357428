/* Finding the sources of trusted certificates.
 *
 * libcurl reads none of these variables, and a copy in a wheel looks where it was built. */
#include "runtime/trust.h"
#include "runtime/connection.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const bundle_variables[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE",
                                               "REQUESTS_CA_BUNDLE"};

static const char *const system_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Arch, Alpine */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* Red Hat, Amazon Linux */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem"                                  /* macOS */
};

static const char system_folder[] = "/etc/ssl/certs";

/* The sources are these bundles, in order, and then the folder. */
typedef struct {
    const char *paths[COUNT_OF(bundle_variables)];
    size_t count;
} bundle_list;

/* Returns the value of an environment variable, or NULL if it is not set or is empty. */
static const char *nonempty_variable(const char *name) {
    const char *value = getenv(name);
    if (value == NULL || *value == '\0')
        return NULL;
    return value;
}

static void add_if_new(bundle_list *bundles, const char *path) {
    for (size_t i = 0; i < bundles->count; i++) {
        if (strcmp(bundles->paths[i], path) == 0)
            return;
    }
    bundles->paths[bundles->count] = path;
    bundles->count++;
}

static bundle_list find_bundles(void) {
    bundle_list bundles = {0};
    for (size_t i = 0; i < COUNT_OF(bundle_variables); i++) {
        const char *path = nonempty_variable(bundle_variables[i]);
        if (path != NULL)
            add_if_new(&bundles, path);
    }
    for (size_t i = 0; i < COUNT_OF(system_bundles) && bundles.count == 0; i++) {
        if (access(system_bundles[i], R_OK) == 0)
            add_if_new(&bundles, system_bundles[i]);
    }
    return bundles;
}

static void use_source(CURL *handle, size_t source) {
    bundle_list bundles = find_bundles();
    if (source < bundles.count) {
        curl_easy_setopt(handle, CURLOPT_CAINFO, bundles.paths[source]);
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
        return;
    }

    const char *folder = nonempty_variable("SSL_CERT_DIR");
    if (folder == NULL && bundles.count == 0)
        return; /* On so unusual a system, libcurl's own paths are the best guess. */

    /* The first bundle stays, since a chain of certificates may lead from one to the other. */
    curl_easy_setopt(handle, CURLOPT_CAINFO, bundles.paths[0]);
    curl_easy_setopt(handle, CURLOPT_CAPATH, folder != NULL ? folder : system_folder);
}

void update_trust(handle_trust *self, CURL *handle, const model_route *route) {
    endpoint_state *endpoint = route->endpoint;
    bool is_current = self->endpoint != NULL && self->source == endpoint->trusted_source;
    if (is_current)
        return;
    *self = (handle_trust){.endpoint = endpoint, .source = endpoint->trusted_source};
    if (uses_tls(route))
        use_source(handle, self->source);
}

bool retry_with_other_trust(handle_trust *self, CURLM *multi, CURL *handle, CURLcode result) {
    if (result != CURLE_PEER_FAILED_VERIFICATION)
        return false;
    if (self->source >= find_bundles().count) {
        self->endpoint->trusted_source = 0; /* The server may have another certificate next time. */
        return false;
    }

    self->source++;
    self->endpoint->trusted_source = self->source;
    curl_multi_remove_handle(multi, handle);
    use_source(handle, self->source);
    return curl_multi_add_handle(multi, handle) == CURLM_OK;
}

const char *advice_on_trust(CURLcode result) {
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return "; if you have a certificate authority of your own, name its file in SSL_CERT_FILE";
    if (result == CURLE_SSL_CACERT_BADFILE)
        return "; check SSL_CERT_FILE, CURL_CA_BUNDLE and REQUESTS_CA_BUNDLE, or install "
               "ca-certificates";
    return "";
}
