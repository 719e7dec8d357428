/* The index of a text's characters, and the slices that it finds.
 *
 * The `support` of a view is the longer text whose end it is. That of any other text is its index,
 * the list of its parts, its attachment or the answer that model/answer.c has read in it, which
 * their kinds tell apart. Threads that share a text may each make its index, and the first to
 * finish sets it. After that only a sole owner changes it. */
#include "value/characters.h"
#include "base/unicode.h"
#include "value/value.h"

enum {
    /* A text of fewer bytes is quicker to go through, or to copy. */
    SHORTEST_INDEXED = 256,
    CHARACTERS_PER_MARK = 64,
    /* A slice keeps at most this many times its own bytes alive. */
    MOST_KEPT_ALIVE = 4
};

/* An index is a value of this kind. Its `length` is the number of characters, and its cells are the
 * marks: the offsets in bytes of the characters 0, CHARACTERS_PER_MARK, and so on. */
#define INDEX_KIND SN_BYTES

/* A text whose bytes are the last of its `support`. Only an end can be shared, since a NUL must
 * follow each text. */
typedef struct {
    sn_value value;
    size_t first_character; /* Its number in the longer text. */
} text_end_view;

sn_value *text_support(const sn_value *text, sn_kind kind) {
    sn_value *support = atomic_load_explicit(&text->support, memory_order_acquire);
    if (support == NULL || support->kind != kind)
        return NULL;
    return support;
}

void text_offer_support(sn_value *text, sn_value *support) {
    bool is_ever_freed = atomic_load_explicit(&text->refs, memory_order_relaxed) != 0;
    sn_value *unset = NULL;
    if (!is_ever_freed || !atomic_compare_exchange_strong(&text->support, &unset, support))
        release(support);
}

/* Returns the text whose end a view is, or NULL for a text that is no view. */
static sn_value *viewed_text(const sn_value *text) {
    if (text->room_log2 != ROOM_OF_VIEW)
        return NULL;
    return text->owned;
}

bool text_is_private(const sn_value *text) {
    if (!is_unshared(text))
        return false;
    return text->owned == NULL || text->owned->kind == INDEX_KIND;
}

/* ---- The index ---- */

static size_t size_of_marks(size_t characters) {
    return (characters / CHARACTERS_PER_MARK + 1) * sizeof(sn_cell);
}

/* Takes the index of a text's first `indexed_size` bytes, and returns that of the whole text. It
 * returns NULL when memory runs out. */
static sn_value *extend_index(sn_value *index, const sn_value *text, size_t indexed_size) {
    size_t count = index->length;
    size_t added = character_count(text->bytes + indexed_size, text->length - indexed_size);
    sn_value *grown = value_grow(index, size_of_marks(count), size_of_marks(count + added));
    if (grown == NULL) {
        release(index);
        return NULL;
    }

    for (size_t offset = indexed_size; offset < text->length; offset++) {
        if (is_continuation_byte(text->bytes[offset]))
            continue;
        if (count % CHARACTERS_PER_MARK == 0)
            grown->cells[count / CHARACTERS_PER_MARK].integer = (int64_t)offset;
        count++;
    }
    grown->length = count;
    return grown;
}

void text_index_growth(sn_value *text, size_t old_size) {
    text->owned = extend_index(text->owned, text, old_size);
}

/* Returns a text's index, borrowed, and makes it if need be. It returns NULL if the text must do
 * without one, which is slower but no failure. */
static const sn_value *index_of(sn_value *text) {
    bool is_ever_freed = atomic_load_explicit(&text->refs, memory_order_relaxed) != 0;
    if (text->length < SHORTEST_INDEXED || !is_ever_freed)
        return NULL;
    if (atomic_load_explicit(&text->support, memory_order_acquire) != NULL)
        return text_support(text, INDEX_KIND);

    sn_value *index = value_new(INDEX_KIND, size_of_marks(0));
    if (index != NULL)
        index = extend_index(index, text, 0);
    if (index != NULL)
        text_offer_support(text, index);
    return text_support(text, INDEX_KIND);
}

/* ---- Counting and finding. A view asks the text whose end it is. ---- */

size_t text_character_count(sn_value *text) {
    sn_value *whole = viewed_text(text);
    if (whole != NULL)
        return text_character_count(whole) - ((const text_end_view *)text)->first_character;

    const sn_value *index = index_of(text);
    if (index == NULL)
        return character_count(text->bytes, text->length);
    return index->length;
}

/* Returns how many bytes the first `count` characters take, in a text that is no view. */
static size_t offset_of(sn_value *text, size_t count) {
    const sn_value *index = index_of(text);
    if (index == NULL)
        return character_offset(text->bytes, text->length, count);
    if (count == index->length)
        return text->length;
    if (index->length == text->length)
        return count; /* Each character is one byte. */

    size_t mark = (size_t)index->cells[count / CHARACTERS_PER_MARK].integer;
    size_t after_mark = count % CHARACTERS_PER_MARK;
    return mark + character_offset(text->bytes + mark, text->length - mark, after_mark);
}

/* ---- Slicing ---- */

static sn_value *view_of_end(sn_value *whole, size_t first_character, size_t offset) {
    sn_value *view = value_new(SN_TEXT, sizeof(text_end_view) - sizeof(sn_value));
    if (view == NULL)
        return out_of_memory();
    view->room_log2 = ROOM_OF_VIEW;
    view->bytes = whole->bytes + offset;
    view->length = whole->length - offset;
    view->owned = retain(whole);
    ((text_end_view *)view)->first_character = first_character;
    return view;
}

/* Shortens a private text to `count` characters, which take `size` bytes. */
static void cut_in_place(sn_value *text, size_t count, size_t size) {
    text->length = size;
    text->bytes[size] = '\0';
    if (text->owned != NULL)
        text->owned->length = count;
}

sn_value *text_slice(sn_value *text, size_t start, size_t count) {
    sn_value *whole = viewed_text(text);
    if (whole != NULL) {
        start += ((const text_end_view *)text)->first_character;
        replace_value(&text, retain(whole));
    }

    size_t offset = offset_of(text, start);
    size_t size = offset_of(text, start + count) - offset;
    bool is_worth_sharing = size >= SHORTEST_INDEXED && size >= text->length / MOST_KEPT_ALIVE;
    if (is_worth_sharing && offset == 0 && text_is_private(text)) {
        cut_in_place(text, count, size);
        return text;
    }

    sn_value *slice;
    if (is_worth_sharing && offset + size == text->length)
        slice = view_of_end(text, start, offset);
    else
        slice = text_trusted(text->bytes + offset, size);
    release(text);
    return slice;
}
