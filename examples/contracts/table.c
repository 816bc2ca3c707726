/* No built-in shape says that each row owns a list of entries. */
#include <stdlib.h>

struct entry { struct entry *next; };
struct row { struct row *below; struct entry *entries; };

/*@ shape table(struct row *r) =
        r == \null || (\cell(r) && \list(r->entries, next) && table(r->below));
*/

/*@ requires table(rows);
    ensures rows: table(rows);
    ensures entries: \list(\result, next);
*/
struct entry *take_all(struct row *rows) {
    struct entry *taken = NULL;
    for (struct row *row = rows; row; row = row->below)
        while (row->entries) {
            struct entry *entry = row->entries;
            row->entries = entry->next;
            entry->next = taken;
            taken = entry;
        }
    return taken;
}
