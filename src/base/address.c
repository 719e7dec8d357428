/* Writing and reading the addresses of calls. */
#include "base/address.h"
#include <stdlib.h>

enum { DECIMAL = 10, HEXADECIMAL = 16, BITS_PER_DIGIT = 4, NAME_DIGITS = 16 };
_Static_assert(sizeof ADDRESSES_OF_NO_ROW - sizeof NAMED_ADDRESSES ==
                   NAME_DIGITS - (ROW_COUNT_BITS / BITS_PER_DIGIT),
               "it has a zero for each digit of a family");

/* ---- Writing ---- */

static void add_hexadecimal(buffer *out, uint64_t number, size_t least_digits) {
    char digits[NAME_DIGITS];
    size_t start = NAME_DIGITS;
    while (number != 0 || NAME_DIGITS - start < least_digits) {
        start--;
        digits[start] = "0123456789abcdef"[number % HEXADECIMAL];
        number /= HEXADECIMAL;
    }
    buffer_add(out, digits + start, NAME_DIGITS - start);
}

void buffer_named_address(buffer *out, const call_address *address, address_extent extent) {
    buffer_string(out, NAMED_ADDRESSES);
    add_hexadecimal(out, address->owner.row, NAME_DIGITS);
    buffer_char(out, '.');
    if (extent == UP_TO_ROW)
        return;

    add_hexadecimal(out, address->owner.inner, 1);
    buffer_char(out, '.');
    if (extent == UP_TO_INNER)
        return;

    add_hexadecimal(out, address->owner.program, 1);
    buffer_char(out, '@');
    buffer_add(out, address->path.text, address->path.size);
    buffer_char(out, ';');
    if (extent == UP_TO_PATH)
        return;

    buffer_add(out, address->rows.text, address->rows.size);
    buffer_char(out, ';');
    add_hexadecimal(out, address->owner.turn, 1);
    if (address->seniority != 0) {
        buffer_char(out, ';');
        add_hexadecimal(out, address->former_row, 1);
        buffer_char(out, ';');
        add_hexadecimal(out, address->seniority, 1);
    }
}

void buffer_numbered_address(buffer *out, const call_address *address) {
    buffer_add(out, address->rows.text, address->rows.size);
    buffer_char(out, '@');
    buffer_add(out, address->path.text, address->path.size);
}

/* ---- Reading ---- */

/* Returns the text up to `end`, or all that is left, and moves the cursor past that end. */
static number_list read_part(const char **cursor, char end) {
    number_list part = {.text = *cursor};
    while (part.text[part.size] != end && part.text[part.size] != '\0')
        part.size++;
    *cursor += part.size;
    if (**cursor != '\0')
        (*cursor)++;
    return part;
}

/* Each call of a replay reads addresses, and strtoull would take most of that time. */
static uint64_t read_hexadecimal(const char **cursor, char end) {
    number_list part = read_part(cursor, end);
    uint64_t number = 0;
    for (size_t i = 0; i < part.size; i++) {
        unsigned digit = (unsigned char)part.text[i];
        digit -= digit >= 'a' ? 'a' - DECIMAL : '0';
        number = (number * HEXADECIMAL) + (digit % HEXADECIMAL);
    }
    return number;
}

call_address address_read(const char *text) {
    call_address address = {0};
    if (text[0] != NAMED_ADDRESSES[0]) {
        address.rows = read_part(&text, '@');
        address.path = read_part(&text, '\0');
        return address;
    }

    text++;
    address.owner.row = read_hexadecimal(&text, '.');
    address.owner.inner = read_hexadecimal(&text, '.');
    address.owner.program = read_hexadecimal(&text, '@');
    address.path = read_part(&text, ';');
    address.rows = read_part(&text, ';');
    address.owner.turn = read_hexadecimal(&text, ';');
    address.former_row = read_hexadecimal(&text, ';');
    address.seniority = read_hexadecimal(&text, '\0');
    return address;
}

int64_t address_row_number(const char *text) {
    return strtoll(address_read(text).rows.text, NULL, DECIMAL);
}

/* ---- Ordering ---- */

/* Returns the first number of a list, or 0, and takes it off the list. */
static uint64_t take_number(number_list *list) {
    uint64_t number = 0;
    while (list->size > 0) {
        char digit = list->text[0];
        list->text++;
        list->size--;
        if (digit < '0' || digit > '9')
            break;
        number = (number * DECIMAL) + (uint64_t)(digit - '0');
    }
    return number;
}

uint64_t address_place(const call_address *address) {
    number_list rows = address->rows;
    uint64_t first = take_number(&rows);
    bool is_in_chunk = address->owner.row != 0 && address->owner.inner == 0 && rows.size > 0;
    if (!is_in_chunk)
        return first;
    return first + take_number(&rows) - 1;
}

int number_list_compare(number_list first, number_list second) {
    while (first.size > 0 && second.size > 0) {
        uint64_t one = take_number(&first);
        uint64_t other = take_number(&second);
        if (one != other)
            return one < other ? -1 : 1;
    }
    if (first.size > 0)
        return 1;
    if (second.size > 0)
        return -1;
    return 0;
}
