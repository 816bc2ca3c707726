/* Keys and values alternate, so a key always has a successor. `\list` cannot say that. */
#include <stddef.h>

struct node { struct node *next; int word; };

/*@ shape pairs(struct node *key) =
        key == \null
     || \cell(key) && \cell(key->next) && pairs(key->next->next);
*/

/*@ requires pairs(table);
    ensures pairs(table);
*/
int lookup(struct node *table, int wanted) {
    for (struct node *key = table; key != NULL; key = key->next->next)
        if (key->word == wanted)
            return key->next->word;
    return -1;
}
