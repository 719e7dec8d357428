/* What a server says in an error, told apart from what it quotes of the request.
 *
 * Servers quote prompts in their errors, and a prompt may say anything. So a phrase in an error is
 * the server's own only if the request does not have it too. Both are compared as bare words, since
 * a quote may be cut short or escaped.
 *
 * A phrase is written in lower case, with one space between its words, so "top p" finds "top_p".
 * Each list of phrases ends in NULL. */
#ifndef SN_PROVIDER_COMPLAINT_H
#define SN_PROVIDER_COMPLAINT_H

#include "base/buffer.h"
#include "model/request.h"

/* Each buffer holds words, with a space before and after each. */
typedef struct {
    buffer labels;  /* The error's code, its type and the like, which never quote anything. */
    buffer said;    /* The labels, and then all else that the error has. */
    buffer clauses; /* The same, with a bar wherever a quote could start or end. */
    buffer request; /* All that the program and its data have put into the request. */
} complaint;

/* Reads an error, which is any parsed JSON or a text, or NULL if the server said nothing. The
 * caller frees the complaint. */
complaint complaint_of(const sn_value *error, const model_request *request);

/* Whether memory ran out while it was read, so that it cannot be judged. */
bool complaint_is_incomplete(const complaint *self);

/* Frees a complaint's words. */
void complaint_free(complaint *self);

/* Whether one of the error's labels has one of the phrases. */
bool is_labelled(const complaint *self, const char *const *phrases);

/* Whether the error has one of the phrases anywhere, even in a quote. */
bool mentions(const complaint *self, const char *const *phrases);

/* Whether the error has one of the phrases, and cannot have taken it from the request. */
bool surely_says(const complaint *self, const char *const *phrases);

/* Does what surely_says does, but the phrase must not reach across a colon or a quotation mark, as
 * in "Invalid: 'API key'". There, a part of it may come from the request. */
bool declares(const complaint *self, const char *const *phrases);

/* Returns how far into the error a phrase first stands outside a quote, or SIZE_MAX. This is for
 * common words, which a prompt may have by chance: only `quote_length` words in a row that the
 * request has too are a quote. So the result is a good guess, and no more. */
size_t find_unquoted(const complaint *self, const char *phrase, size_t quote_length);

/* Whether the error has `quote_length` words in a row that the request has too. */
bool has_quote(const complaint *self, size_t quote_length);

#endif
