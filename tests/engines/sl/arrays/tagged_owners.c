/* A tag says whether an element owns its text. */
#include "common.h"

struct value { int is_text; union { long number; char *text; }; };

int main(void) {
    size_t count = up_to(100000);
    struct value *values = sure(calloc(count, sizeof *values));
    for (size_t i = 0; i < count; i++) {
        if (ANY) values[i].is_text = 1, values[i].text = sure(strdup("text"));
        else values[i].is_text = 0, values[i].number = ANY;
    }
    for (size_t i = 0; i < count; i++)
        if (EITHER(values[i].is_text, values[i].number)) free(values[i].text);
    free(values);
}
