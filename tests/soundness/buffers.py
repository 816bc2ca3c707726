"""Random programs with strings, growing arrays and tables. A third are correct, and the others have one slip.

    python tests/soundness/buffers.py SEED

prints one. A program has one family of container, one kind of element, and a few steps that `main` takes in
any order. Sizes and contents are inputs. The pieces are C with three additions:

    $name(x, y)         a macro, in whose text `$1` and `$2` are the arguments
    ‹one¦another›       spellings, all correct, of which each use gets one
    «right@slip@slip»   a place for a slip

A slip is nearly always a fault, but may be harmless beside the other pieces of its program.
"""
# ruff: noqa: E501, RUF002

import random
import re
import sys
from typing import NamedTuple

HEADERS = """#include <ctype.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
extern int __VERIFIER_nondet_int(void);
#define ANY __VERIFIER_nondet_int()
"""
LINES = range(30, 71)

MACROS = {
    "lt": "«<@<=»",
    "ge": "«>=@>»",
    "one": "«+ 1@»",
    "nul": "‹0¦'\\0'›",
    "must": "if (‹!$1¦$1 == NULL›) abort();",
    "limit": "if ($1 > 1000000) abort();",
    "up": "for ($1 = 0; ‹$1 $lt $2¦$1 $lt $2¦$2 «>@>=» $1¦$1 != «$2@$2 + 1»›; ‹$1++¦++$1¦$1 += 1›)",
    "for": "‹$up($1, $2)¦$up($1, $2)¦for ($1 = «$2@$2 + 1»; $1--‹ > 0¦›;)›",
    "each": "‹$for(i, $2) { $$3($1[i]) }¦for (at = $1; at ‹$lt¦!=› $1 + $2; at++) { $$3((*at)) }¦for (i = $2; i > «0@1»; i--) { $$3($1[«i - 1@i»]) }¦for (at = $1 + $2; at ‹>¦!=› $1;) { «at--; $$3((*at))@$$3((*at)) at--;» }¦for (i = «0@1»; i < $2; i++) { $$3((*($1 + i))) }›",
    "index": "‹$1 = size(); if ($1 $ge $2) return;¦if (!$2) return; $1 = size() % «$2@($2 + 1)»;¦$1 = ANY; if ($1 < 0 || $1 $ge $2) return;¦«if ($2 == 0) return;@» $1 = size(); if ($1 $ge $2) $1 = $2 - 1;›",
    "bytes": "«‹($1) * sizeof *$2¦sizeof $2[0] * ($1)›@$1»",
    "new": "$1 = ‹malloc($bytes($2, $1))¦calloc($2, «sizeof *$1@1»)›; $must($1)",
    "zeros": "‹$1 = «calloc($2, sizeof *$1)@malloc(($2) * sizeof *$1)»; $must($1)¦$new($1, $2) memset($1, 0, $bytes($2, $1));›",
    "chars": "$1 = ‹malloc($2)¦malloc($2)¦malloc(($2) * sizeof(char))¦realloc(NULL, $2)›; $must($1)",
    "free": "«free($1);@@free($1); free($1);»",
    "end": "«$1 = $nul;@»",
    "length": "‹$1 = strlen($2);¦$1 = strlen($2);¦for ($1 = 0; $2[$1]; $1++) {}¦$1 = strchr($2, 0) - $2;¦$1 = 0; while ($2[$1] != '\\0') $1++;›",
    "read": "‹sink += strlen($1);¦for (const char *z = $1; *z; z++) sink += *z;¦sink += strcmp($1, $1) + strlen($1);¦sink += !strrchr($1, 'x');›",
    "copy": "‹memcpy($1, $2, $3);¦memmove($1, $2, $3);¦for (size_t z = 0; z $lt $3; z++) ($1)[z] = ($2)[z];›",
    "strcpy": '‹strcpy($1, $2);¦memcpy($1, $2, strlen($2) $one);¦sprintf($1, "%s", $2);¦{ char *to = $1; const char *from = $2; ‹while ((*to++ = *from++)) {}¦while (*from) *to++ = *from++; $end(*to)› }›',
    "dup": "‹$1 = strdup($2); $must($1)¦$chars($1, strlen($2) $one) $strcpy($1, $2)›",
    "swap": "x = $1; «$1 = $2;@» «$2 = x;@»",
    "take": "«free(text);@» text = r;",
    "next": "‹$1 = «$wrap($1 + 1)@$1 + 1»;¦if (++$1 «‹==¦>=›@>» cap) $1 = 0;¦$1 = «$1 + 1@$1» == cap ? 0 : $1 + 1;›",
}
LOCALS = {
    "i j k m": "$I ",
    "p q r": "char *",
    "c": "char ",
    "x": "$T ",
    "at b": "$T *",
    "e f": "struct entry *",
}
#: Each comes after those that it uses.
HELPERS = {
    "sink": "static unsigned sink;",
    "struct item": "struct item { ‹int id; char *name;¦char *name; int id;› };",
    "struct node": "struct node { int id; struct node *next; };",
    "struct blob": "struct blob { int id; char data[]; };",
    "struct entry": "struct entry { ‹struct entry *next; unsigned code; $T value;¦unsigned code; $T value; struct entry *next;› };",
    "struct head": "struct head { size_t used, room; };",
    "struct flex": "struct flex { size_t used, room; $T items[]; };",
    "size": "static $I size(void) { int v = ANY; ‹return v < 0 || v > 100000 ? 0 : v;¦if (v < 0 || v > 1000000) abort(); return v;¦return v & 0xffff;› }",
    "letter": "static char letter(void) { char v = ‹(unsigned)ANY + 31¦(ANY & 127) ^ 32›; return v ? v : ‹' '¦'a'›; }",
    "fresh": """static char *fresh(void) { m = size(); ‹$chars(r, m $one) $for(i, m) r[i] = letter(); $end(r[m])¦$chars(r, m $one) for (p = r; p $lt r + m; p++) *p = letter(); $end(*p)¦r = calloc(m $one, 1); $must(r) $up(i, m) r[i] = letter();¦$chars(r, m $one) memset(r, letter(), m); $end(r[m])¦$chars(r, m $one) for (i = 0; i < m && ANY; i++) r[i] = letter(); $end(r[i])› return r; }""",
    "order": "static int order(const void *l, const void *h) { $T const *u = l; $T const *w = h; return ($key((*u)) > $key((*w))) - ($key((*u)) < $key((*w))); }",
}

ELEMENTS = {
    "int": {"T": "int", "make": "$1 = ANY;", "use": "sink += $1;", "drop": "sink ^= $1;", "key": "$1"},
    "string": {"T": "char *", "make": "$1 = fresh();", "use": "$read($1)", "drop": "$free($1)", "key": "$1[0]"},
    "box": {"T": "int *", "make": "$1 = malloc(sizeof(int)); $must($1) *$1 = ANY;", "use": "sink += *$1;", "drop": "$free($1)", "key": "*$1"},
    "record": {"T": "struct item *", "make": "$1 = malloc(«sizeof *$1@sizeof $1»); $must($1) $1->id = ANY; $1->name = strdup(\"id\"); $must($1->name)", "use": "sink += $1->id + 0u + *$1->name;", "drop": "«free($1->name); free($1);@free($1);@free($1); free($1->name);@free($1->name);»", "key": "$1->id"},
    "value": {"T": "struct item", "make": "$1.id = ANY; $1.name = ‹fresh()¦strdup(\"id\")›; $must($1.name)", "use": "$read($1.name)", "drop": "$free($1.name)", "key": "$1.id"},
    "list": {"T": "struct node *", "make": "$1 = NULL; do { struct node *z = malloc(sizeof *z); $must(z) z->id = 1; z->next = $1; $1 = z; } while (ANY > 4);", "use": "for (struct node *z = $1; z; z = z->next) sink += z->id;", "drop": "«while@if» ($1) { struct node *z = $1; $1 = z->next; $free(z) }", "key": "$1->id"},
    "blob": {"T": "struct blob *", "make": "{ int z = size(); $1 = malloc(«‹sizeof *$1¦offsetof(struct blob, data)› + z + 1@sizeof *$1 + z@z + 1»); $must($1) $1->id = z; memset($1->data, 'x', z); $end($1->data[z]) }", "use": "‹$read($1->data)¦sink += $1->data[«$1->id@$1->id + 1»];›", "drop": "$free($1)", "key": "$1->id"},
}  # fmt: skip
POINTERS = ("string", "box", "record", "list", "blob")


class Family(NamedTuple):
    """A program has the `fields` as its state, one step of `grow`, and some of `work`."""

    fields: str
    begin: str
    grow: list
    work: list
    end: str
    macros: dict
    elements: tuple = tuple(ELEMENTS)


def lines(text):
    return text.strip().splitlines()


TEXT_EDITS = lines(r"""
$length(m, text) while («m > 0 && @»‹text[m - 1] == $sep¦isspace((unsigned char)text[m - 1])›) m--; text[«m@m + 1»] = $nul;
p = text + strlen(text); while («p > text && @p >= text && @»p[-1] == $sep) *--p = $nul;
‹p = text; while (*p == $sep) p++;¦p = text + strspn(text, " !");› «memmove@memcpy»(text, p, «strlen(p) + 1@strlen(text) + 1@strlen(p) + 2»);
for (p = q = text; *p; p++) if (*p != $sep) *q++ = *p; «*q@q[1]» = $nul;
for (i = j = 0; text[i]; i++) if («i == 0 || @»text[i] != text[i - 1]) text[j++] = text[i]; text[«j@j + 1»] = $nul;
$length(m, text) for (i = 0; i < m / 2; i++) { c = text[i]; text[i] = text[«m - 1 - i@m - i»]; text[m - 1 - i] = c; }
«if (!*text) return;@» for (p = text, q = text + strlen(text) «- 1@»; p «<@!=» q; p++, q--) { c = *p; *p = *q; *q = c; }
for (p = q = text; *p;) { if (*p == $sep« && p[1]@») p++; *q++ = *p++; } *q = $nul;
for (i = j = 0; text[i]; j++) if (text[i] == $sep && «text[i + 1] && text[i + 2]@text[i + 1]@text[i + 2]») { text[j] = text[i + 2]; i += 3; } else text[j] = text[i++]; text[j] = $nul;
p = ‹strchr¦strrchr›(text, $sep); «if (p)@» *p = $nul;
text[strcspn(text, "!&")« @ + 1»] = $nul;
$length(m, text) $index(i, m) memmove(text + i, text + i + 1, «m - i@m - i + 1@m»);
$length(m, text) «if (m > 0)@» text[m - 1] = $nul;
for (p = text; (p = strstr(p, "!")) != NULL;) «memmove(p, p + 1, strlen(p));@strcpy(p, p + 1);@memmove(p, p + 1, strlen(p) + 1);»
$length(m, text) «if (m < 2) return;@if (m < 1) return;» if (text[0] == text[m - 1]) { memmove(text, text + 1, m - 2); text[m - 2] = $nul; }
$length(m, text) $for(i, m) text[i] = ‹'x'¦text[i] | 1›;
""")
TEXT_READS = lines(r"""
$read(text)
for (p = text; *p; p++) if (*p == $sep) { p++; while («*p && @»*p != $sep) p++; «if (!*p) break;@» }
for (i = 0; text[i]« && text[i + 1]@»; i += 2) sink += text[i + 1];
p = text; while (*p) { m = strcspn(p, " !"); sink += m; p += m; «if (*p)@» p++; }
for (p = text; p; p = q ? q + «1@2» : NULL) { q = strchr(p, $sep); sink += *p; }
$length(m, text) if (m >= «$K@$K - 1@1») sink += !‹strcmp(text + m - $K, "ab")¦memcmp(text + m - $K, "abcdefghij", $K)›;
$length(m, text) p = memchr(text, $sep, m); if (p) sink += p[«1@2»];
char t[$K]; $length(m, text) if (m $ge sizeof t) return; $strcpy(t, text) $read(t)
char t[$K]; memset(t, 'x', sizeof t); strncpy(t, text, sizeof t «- 1@+ 1»); «t[sizeof t - 1] = $nul;@@t[sizeof t] = $nul;» $read(t)
char t[$K]; for (i = 0; text[i] && i < «sizeof t - 1@sizeof t»; i++) t[i] = text[i]; t[i] = $nul; $read(t)
char t[$K] = "a"; strncat(t, text, «sizeof t - strlen(t) - 1@sizeof t - strlen(t)@sizeof t»); $read(t)
char t[$K]; m = snprintf(t, sizeof t, "%s", text); «if (m >= sizeof t) m = sizeof t - 1;@@if (m > sizeof t) m = sizeof t;» t[m] = $nul;
unsigned t[«8@7»] = {0}; for (p = text; *p; p++) t[‹*p & 7¦(unsigned char)*p % 8›]++; sink += t[0];
char *t[$K]; m = 0; $dup(r, text) for (p = strtok(r, " !&"); p && m $lt $K; p = strtok(NULL, " !&")) t[m++] = p; «@free(r);» $for(i, m) { $read(t[i]) } free(r);
m = «1@0»; for (p = text; *p; p++) m += *p == $sep; char **t; $new(t, m) $dup(r, text) t[0] = r; k = 1; for (p = r; *p; p++) if (*p == $sep) { *p = $nul; t[k++] = p + «1@2»; } $for(i, k) { $read(t[i]) } $free(t) free(«r@p»);
$length(m, text) $I *t; $new(t, m + 1) k = 0; $up(i, m) if (text[i] != $sep) t[k++] = i + «1@2»; $for(j, k) sink += text[t[j]]; $free(t)
$length(m, text) if (m > 200) return; char t[m $one]; $strcpy(t, text) $read(t)
""")
TEXT_MAKERS = lines(r"""
r = fresh(); $take
q = fresh(); $length(m, text) $limit(m) $length(k, q) $chars(r, m + k $one) ‹$strcpy(r, text) strcat(r, q);¦$copy(r, text, m) $copy(r + m, q, k $one)¦sprintf(r, "%s%s", text, q);› $free(q) $take
q = fresh(); $length(m, text) $limit(m) r = realloc(text, m + strlen(q) + «2@1»); $must(r) «text = r;@» text[m] = $sep; $strcpy(text + m + 1, q) $free(q)
$length(m, text) $limit(m) $chars(r, «2 * m + 1@2 * m@m + 1») q = r; for (p = text; *p; p++) { if (‹*p == $sep¦*p != 'a'›) *q++ = '\\'; *q++ = *p; } $end(*q) $take
m = 0; for (p = text; *p; p++) { $limit(m) m += *p == $sep ? «3@2» : 1; } $chars(r, m $one) for (i = j = 0; text[i]; i++) if (text[i] == $sep) { memcpy(r + j, "%20", 3); j += 3; } else r[j++] = text[i]; $end(r[j]) $take
$length(m, text) i = size(); k = size(); if (i > «m@m + 1») return; if (k > «m - i@m») k = m - i; $chars(r, k $one) $copy(r, text + i, k) $end(r[k]) $take
$length(m, text) $limit(m) i = size(); «if (i > m) i = m;@» text = realloc(text, m + «2@1»); $must(text) «memmove@memcpy»(text + i + 1, text + i, m - i $one); text[i] = letter();
$length(m, text) k = size(); if (k < m) «k = m@m = k + 1»; $chars(r, k $one) memset(r, ' ', «k - m@k + 2»); $strcpy(r + (k - m), text) $take
p = strrchr(text, $sep); p = p ? p + 1 : text; «@free(text);» r = ‹strdup(p)¦strndup(p, size())›; $must(r) $take
$length(m, text) $limit(m) $chars(r, «2 * m + 1@2 * m») $for(i, m) { r[2 * i] = "0123456789abcdef"[text[i] >> 4 & 15]; r[2 * i + 1] = "0123456789abcdef"[text[i] & 15]; } $end(r[2 * m]) $take
$limit(strlen(text)) m = snprintf(NULL, 0, "[%s]", text); if (m < 0 || m > 2000000) abort(); $chars(r, m $one) sprintf(r, "[%s]", text); $take
k = ‹1¦2¦4›; m = 0; $chars(r, k) while (ANY) { if («m + 1@m» >= k) { $limit(k) k *= 2; q = realloc(r, k); $must(q) «r = q;@» } r[m++] = letter(); } $end(r[m]) $take
""")
ARRAY_GROWTH = lines("""
$room $make(x) ‹$a[«$n++@++$n»] = x;¦$a[$n] = x; «$n++;@»¦at = $a + $n; *at = x; $n += 1;›
$room $make(x) $a[$n++] = x; if (ANY) { «$room@» $make(x) $a[$n++] = x; }
i = size(); if (i > «$n@$n + 1») return; $room $make(x) «memmove@memcpy»($a + i + 1, $a + i, «($n - i) * sizeof x@($n - i + 1) * sizeof x@$n * sizeof x@$n - i»); $a[i] = x; $n++;
$room $make(x) for (i = $n; «i > 0 && @i >= 0 && »$key($a[i - 1]) > $key(x); i--) $a[i] = $a[i - 1]; $a[i] = x; $n++;
$room $make(x) $up(i, $n) if ($key($a[i]) == $key(x)) { $drop(x) «return;@break;» } $a[$n++] = x;
«$room at = $a + $n;@at = $a + $n; $room» $make((*at)) $n++;
$room $make(x) i = $n++; while («i > 0@i >= 0» && $key($a[(i - 1) / 2]) > $key(x)) { $a[i] = $a[(i - 1) / 2]; i = (i - 1) / 2; } $a[«i@$n»] = x;
m = size(); $for(k, m) { $room $make($a[$n]) $n++; }
""")
ARRAY_WORK = lines("""
$each($a, $n, use)
«if ($n == 0) return;@» ‹x = $a[«--$n@$n--»];¦x = $a[$n - 1]; «$n--;@»› $drop(x)
$index(i, $n) $drop($a[i]) memmove(«$a + i, $a + i + 1@$a + i + 1, $a + i», «($n - i - 1) * sizeof *$a@($n - i) * sizeof *$a@$n - i - 1»); «$n--;@»
$index(i, $n) $drop($a[i]) for (j = i; «j + 1@j» < $n; j++) $a[j] = $a[j + 1]; «$n--;@»
$index(i, $n) «$drop($a[i]) $a[i] = $a[--$n];@$a[i] = $a[--$n]; $drop($a[i])@$drop($a[i]) $a[i] = $a[$n--];@$drop($a[i]) $n--;»
$index(i, $n) $make(x) «$drop($a[i])@» $a[i] = x;
$index(i, $n) $index(j, $n) $swap($a[i], $a[j])
for (i = 0; i < $n / 2; i++) { j = $n «- 1@» - i; $swap($a[i], $a[j]) }
j = 0; $up(i, $n) if (‹ANY¦$key($a[i]) & 1›) $a[«j++@++j»] = $a[i]; else { $drop($a[i]) } «$n = j;@»
if ($n < «1@0») return; for (i = j = 1; i $lt $n; i++) if ($key($a[i]) == $key($a[j - 1])) { $drop($a[«i@j - 1»]) } else $a[j++] = $a[i]; $n = j;
if ($n > 1) qsort($a, «$n@$n + 1», sizeof *$a, order);
for (i = 1; i $lt $n; i++) { x = $a[i]; for (j = i; «j > 0 && @»$key($a[j - 1]) > $key(x); j--) $a[j] = $a[j - 1]; $a[«j@i»] = x; }
for (i = 0; «i + 1@i» < $n; i++) if ($key($a[i]) > $key($a[i + 1])) { $swap($a[i], $a[i + 1]) }
m = size(); while ($n «>@>=» m) { $n--; $drop($a[$n]) }
$each($a, $n, drop) «$n = 0;@»
i = 0; j = «$n@$n + 1»; while (i $lt j) { m = i + (j - i) / 2; if ($key($a[m]) < 5) i = m + 1; else j = m; } «if (i < $n)@» { $use($a[i]) }
if ($n < «1@0») return; x = $a[0]; memmove($a, $a + 1, («$n - 1@$n») * sizeof x); $a[«$n - 1@$n»] = x;
if (!$n) return; $drop($a[0]) $a[0] = $a[--$n]; for (i = 0; (j = 2 * i + 1) $lt $n; i = j) { if («j + 1 < $n && @»$key($a[j + 1]) < $key($a[j])) j++; $swap($a[i], $a[j]) }
if (!$n) return; $I *t; $new(t, $n) $for(i, $n) t[i] = ‹$n «- 1@» - i¦size() % «$n@($n + 1)»›; $for(i, $n) { $use($a[t[i]]) } $free(t)
if (!$n) return; $new(b, $n) memcpy(b, $a, $bytes($n, b)); $each(b, $n, use) «@$drop(b[0])» $free(b)
""")
#: The capacity after `$1`, which is not 0.
LARGER = "‹«$1 * 2@$1»¦«$1 + 1@$1»¦$1 + $1 / 2 $one¦«$1 << 1@$1 >> 1»¦$1 + «3@0»›"
RESIZE = "‹b = realloc(a, $bytes($1, a)); $must(b) «a = b;@»¦a = realloc(a, $bytes($1, a)); $must(a)¦$new(b, $1) if (n) memcpy(b, a, «n * sizeof *a@n@$1 * sizeof *a»); $free(a) a = b;¦$new(b, $1) for (size_t z = 0; z $lt n; z++) b[z] = a[z]; «free(a); a = b;@a = b; free(a);@a = b;»›"
HEAD = "((struct head *)a - 1)"
ARRAY_END = "$each($a, $n, drop) "
MASKS = {"wrap": ["(($1) & «(cap - 1)@cap»)", "(($1) % «cap@(cap + 1)»)"], "slots": "‹2¦4›"}
MODULUS = {"wrap": "(($1) % «cap@(cap + 1)»)", "slots": "size() + «1@0»"}


def arrays():
    plain = {"a": "a", "n": "n", "resize": RESIZE}
    room = f"if (n «‹==¦>=›@>» cap) {{ $limit(cap) cap = «cap ? {LARGER.replace('$1', 'cap')} : ‹1¦2›@cap * 2»; $resize(cap) }}"
    shrink = [
        "if (n == 0) return; $resize(n) «cap = n;@»",
        "$each(a, n, drop) free(a); «a = NULL;@» n = 0; «cap = 0;@»",
    ]
    begin = "n = 0; ‹a = NULL; cap = 0;¦cap = size() + 1; $new(a, cap)¦cap = ‹1¦2›; $new(a, cap)›"
    growing = Family(
        "$T *a; $I n; $I cap;",
        begin,
        ARRAY_GROWTH,
        ARRAY_WORK + shrink,
        ARRAY_END + "$free(a)",
        {**plain, "room": room},
    )
    yield from [growing] * 4
    yield growing._replace(
        fields="$T *a; $I n;",
        begin="a = NULL; n = 0;",
        work=ARRAY_WORK,
        macros={**plain, "room": "$limit(n) $resize((n $one))"},
    )
    yield growing._replace(
        begin="n = 0; cap = size() + 1; $new(a, cap)",
        work=ARRAY_WORK,
        macros={**plain, "room": "if (n $ge cap) return;"},
    )
    yield Family(
        "$I n; $T a[$K];",
        "n = 0;",
        ARRAY_GROWTH,
        ARRAY_WORK,
        ARRAY_END,
        {**plain, "room": "if (n $ge ‹$K¦sizeof a / sizeof a[0]›) return;"},
    )
    yield Family(
        "struct flex *v;",
        "m = ‹1¦2¦size() + 1›; v = malloc(«sizeof *v + @»m * sizeof($T)); $must(v) v->used = 0; v->room = m;",
        ARRAY_GROWTH,
        ARRAY_WORK,
        ARRAY_END + "$free(v)",
        {
            "a": "v->items",
            "n": "v->used",
            "room": f"if ($n $ge v->room) {{ $limit($n) v->room = {LARGER.replace('$1', 'v->room')}; struct flex *z = realloc(v, «‹sizeof *v¦offsetof(struct flex, items)› + @»v->room * sizeof($T)); $must(z) «v = z;@» }}",
        },
    )
    yield Family(
        "$T *a;", "struct head *h = malloc(sizeof *h + «2 * @»sizeof *a); $must(h) h->used = 0; h->room = 2; a = ($T *)(h + 1);",
        ARRAY_GROWTH, ARRAY_WORK, ARRAY_END + f"free(«‹{HEAD}¦(char *)a - sizeof(struct head)›@a@NULL»);",
        {"a": "a", "n": f"{HEAD}->used", "room": f"if ($n $ge {HEAD}->room) {{ $limit($n) struct head *h = {HEAD}; h = realloc(h, «sizeof *h + @»2 * h->room * sizeof *a); $must(h) h->room *= «2@3»; «a = ($T *)(h + 1);@» }}"},
    )  # fmt: skip


def tables():
    for wrapping in (MASKS, MODULUS):
        yield Family(
            "$T *a; $I cap; $I first; $I n;",
            "cap = $slots; $new(a, cap) first = n = 0;",
            lines("""
if (n «==@>» cap) return; $make(x) a[$wrap(first + n)] = x; n++;
if (n == cap) { «$drop(a[first])@» $next(first) «n--;@» } $make(a[$wrap(first + n)]) n++;
if (n $ge cap) return; first = ‹first ? first - 1 : «cap - 1@cap»¦$wrap(first + cap - 1)›; $make(a[first]) n++;
if (n == cap) { $limit(cap) $new(b, cap * 2) ‹$for(i, n) b[i] = a[$wrap(first + i)];¦memcpy(b, a + first, («cap - first@cap») * sizeof *a); memcpy(b + (cap - first), a, $bytes(first, a));› $free(a) a = b; «first = 0;@» cap *= 2; } $make(x) a[$wrap(first + n)] = x; n++;
"""),
            lines("""
«if (!n) return;@» $drop(a[first]) $next(first) «n--;@»
if (n > 0) { «n--;@» $drop(a[$wrap(first + n)]) }
$for(i, n) { $use(a[«$wrap(first + i)@first + i@i»]) }
$index(i, n) $use(a[$wrap(first + i)])
j = first; $up(i, n) { $use(a[j]) $next(j) }
if (n == 0) return; x = a[first]; $next(first) a[$wrap(first + n «- 1@»)] = x;
"""),
            "‹$for(i, n) { $drop(a[«$wrap(first + i)@i»]) }¦for (; n > «0@1»; n--) { $drop(a[first]) $next(first) }› $free(a)",
            wrapping,
        )
        yield Family(
            "struct entry **a; $I cap;",
            "cap = $slots; $zeros(a, cap)",
            lines("""
$entry i = $wrap(e->code); e->next = «a[i]@NULL»; a[i] = e;
$entry struct entry **t = &a[$wrap(e->code)]; while (*t) t = &(*t)->next; «e->next = NULL;@» *t = e;
$entry i = $wrap(e->code); for (f = a[i]; f && f->code != e->code; f = f->next) {} if (f) { «$drop(f->value)@» f->value = e->value; $free(e) } else { e->next = a[i]; a[i] = e; }
"""),
            lines("""
struct entry **t = a; m = cap; $limit(cap) cap *= 2; $zeros(a, cap) $for(i, «m@cap») for (e = t[i]; e; e = «f@e->next») { f = e->next; j = $wrap(e->code); e->next = a[j]; a[j] = e; } $free(t)
k = size(); struct entry **t = a + $wrap(k); while («*t && @»(*t)->code != k) t = &(*t)->next; if ((e = *t)) { «*t = e->next;@*t = NULL;@» $drop(e->value) $free(e) }
k = size(); for (e = a[$wrap(k)]; e; e = e->next) if (e->code == k) { $use(e->value) }
$for(i, cap) for (e = a[i]; e; e = e->next) { $use(e->value) }
$index(i, cap) for (e = a[i]; e; e = f) { f = e->next; $drop(e->value) free(e); } «a[i] = NULL;@»
"""),
            "$for(i, cap) ‹«while@if» ((e = a[i])) { a[i] = e->next; $drop(e->value) $free(e) }¦for (e = a[i]; e; e = «f@e->next») { f = e->next; $drop(e->value) free(e); }› $free(a)",
            {
                **wrapping,
                "entry": "e = malloc(«sizeof *e@sizeof e»); $must(e) e->code = size(); $make(e->value)",
            },
        )
        yield Family(
            "$T *a; $I cap; $I n;", "cap = $slots; n = 0; $zeros(a, cap)",
            lines("""
if (n $ge cap) return; $make(x) i = $wrap((unsigned)$key(x)); «while@if» (a[i]) { $next(i) } a[i] = x; n++;
$make(x) k = size(); $up(j, cap) { i = $wrap(k + j); if (!a[i]) { a[i] = x; n++; «return;@break;» } } «$drop(x)@»
$index(i, cap) if (a[i]) { «$drop(a[i])@» } else n++; $make(a[i])
"""),
            lines("""
b = a; m = cap; $limit(cap) cap *= 2; $zeros(a, cap) $for(j, «m@cap») if (b[j]) { i = $wrap((unsigned)$key(b[j])); «while (a[i]) { $next(i) }@» a[i] = b[j]; } $free(b)
$limit(cap) b = realloc(a, 2 * cap * sizeof *a); $must(b) «a = b;@» ‹memset(a + cap, 0, $bytes(cap, a));¦for (i = «cap@cap + 1@cap - 1»; i $lt 2 * cap; i++) a[i] = NULL;› cap *= 2;
$index(i, cap) if (!a[i]) return; x = a[i]; «a[i] = NULL;@» $drop(x) n--;
i = $wrap(size()); for (j = 0; j < cap« && a[i]@»; j++) { $use(a[i]) $next(i) }
$for(i, cap) «if (a[i])@» { $use(a[i]) }
$index(i, cap) $index(j, cap) «if (a[j]) return;@» a[j] = a[i]; «a[i] = NULL;@»
j = 0; $up(i, cap) if (a[i]) { x = a[i]; «a[i] = NULL; a[j++] = x;@a[j++] = x;@a[j++] = x; a[i] = NULL;» }
"""),
            "$for(i, «cap@n») if (a[i]) { $drop(a[i]) } $free(a)", wrapping, POINTERS,
        )  # fmt: skip


def matrices():
    sizes = "rows = size() % 1000 + 1; cols = size() % 1000 + 1; "
    fill = " $for(i, rows) $for(j, cols) { $make($cell(i, j)) }"
    empty = "$for(i, rows) $for(j, cols) { $drop($cell(i, j)) } "
    grow = ["$index(i, rows) $index(j, «cols@rows») «$drop($cell(i, j))@» $make($cell(i, j))"]
    work = lines("""
$for(j, cols) $for(i, rows) { $use(«$cell(i, j)@$cell(j, i)») }
for (i = 0; i < rows« && i < cols@»; i++) { $use($cell(i, i)) }
for (i = «1@0»; i < rows; i++) for (j = 0; «j + 1@j» < cols; j++) { $use($cell(i - 1, j + 1)) }
«if (rows != cols) return;@» $up(i, rows) for (j = 0; j < i; j++) { $swap($cell(i, j), $cell(j, i)) }
$index(k, rows) $for(j, «cols@rows») { $swap($cell(0, j), $cell(k, j)) }
""")
    by_row = lines("""
$limit(rows) a = realloc(a, (rows $one) * sizeof *a); $must(a) $new(a[rows], cols) $for(j, cols) { $make(a[rows][j]) } «rows++;@»
if (rows < 2) return; «rows--;@» $each(a[rows], cols, drop) $free(a[rows])
$index(k, rows) b = a[0]; a[0] = a[k]; «a[k] = b;@»
""")
    flat = lines("""
if (rows > 1000) return; a = realloc(a, «(rows + 1) * cols@(rows * cols + 1)» * sizeof *a); $must(a) $for(j, cols) { $make($cell(rows, j)) } rows++;
$new(b, rows * cols) $for(i, rows) $for(j, cols) b[j * «rows@cols» + i] = $cell(i, j); $free(a) a = b; k = rows; rows = cols; «cols = k;@»
""")
    fields, simple, cell = "$T **a; $I rows; $I cols;", ("int", "int", "box"), {"cell": "a[$1][$2]"}
    yield Family(
        fields,
        sizes + "$new(a, rows) $for(i, rows) { $new(a[i], «cols@rows») }" + fill,
        grow + by_row[:1],
        work + by_row[1:],
        empty + "$for(i, «rows@cols») { $free(a[i]) } $free(a)",
        cell,
        simple,
    )
    yield Family(
        fields,
        sizes
        + "$new(a, rows) $new(a[0], rows * cols) for (i = 1; i $lt rows; i++) a[i] = ‹a[i - 1] + «cols@rows»¦a[0] + i * «cols@rows»›;"
        + fill,
        grow,
        work,
        empty + "«free(a[0]); free(a);@free(a); free(a[0]);@free(a);@free(a[rows - 1]); free(a);»",
        cell,
        simple,
    )
    yield Family(fields.replace("**", "*"), sizes + "$new(a, «rows * cols@rows + cols»)" + fill, grow + flat[:1], work + flat[1:], empty + "$free(a)", {"cell": "a[($1) * «cols@rows» + $2]"}, simple)  # fmt: skip


def texts():
    makers = [f"{maker} $read(text)" for maker in TEXT_MAKERS]
    work = [f"{edit} $read(text)" for edit in TEXT_EDITS] + TEXT_READS
    yield from [Family("char *text;", "text = fresh();", makers, work, "$free(text)", {}, ("int",))] * 8
    refills = lines("""
for (i = 0; i < «sizeof text - 1@sizeof text» && ANY; i++) text[i] = letter(); text[i] = $nul;
q = fresh(); if (strlen(text) + strlen(q) $lt sizeof text) strcat(text, q); $free(q)
q = fresh(); snprintf(text, «sizeof text@strlen(q) + 1», "%s", q); $free(q)
""")
    yield Family("char text[8];", 'strcpy(text, "a b! c ");', refills, work, "$read(text)", {}, ("int",))
    reserve = "$limit(n) if (n + $1 $ge cap) { ‹«while@if» (n + $1 >= cap) cap *= 2;¦cap = n + $1 $one;¦cap = 2 * «(n + $1)@n» + 1;› r = realloc(text, cap); $must(r) «text = r;@» }"
    appends = lines("""
$reserve(1) text[n++] = letter(); $end(text[n])
q = fresh(); $length(m, q) $reserve(m) ‹$copy(text + n, q, m) $end(text[n + m])¦$strcpy(text + n, q)› n += m; $free(q)
m = size(); $reserve(m) «memmove@memcpy»(text + m, text, n $one); memset(text, $sep, m); n += m;
m = n; «$reserve(m) p = text;@p = text; $reserve(m)» memcpy(text + n, p, m); n += m; $end(text[n])
""")
    cuts = lines("""
m = size(); «if (m > n) m = n;@» memmove(text, text + m, «n - m + 1@n + 1»); n -= m;
«if (n > 0)@» text[--n] = $nul;
if (n == 0) return; r = realloc(text, n $one); $must(r) text = r; «cap = n + 1;@»
$dup(r, text) $take «cap = n + 1;@»
""")
    builder = Family(
        "char *text; $I n; $I cap;",
        "cap = ‹1¦2¦4›; n = 0; $chars(text, cap) $end(*text)",
        appends,
        cuts * 3 + TEXT_READS,
        "$read(text) $free(text)",
        {"reserve": reserve},
        ("int",),
    )
    yield from [builder] * 2
    yield Family(
        "char *pool; $I n; $I cap; $I count; char *words[$K];", "cap = size() + 4; $chars(pool, cap) n = count = 0;",
        ["if (count $ge $K) return; q = fresh(); m = strlen(q) $one; if («m <= cap - n@m <= cap@n < cap») { words[count++] = pool + n; $strcpy(pool + n, q) n += m; } $free(q)"],
        lines("""
$for(i, count) { $read(words[i]) }
$limit(cap) $chars(r, cap * 2) memcpy(r, pool, «n@cap * 2»); «$for(i, count) words[i] = r + (words[i] - pool);@» $free(pool) pool = r; cap *= 2;
«if (!count) return;@» count--; «@free(words[count]);» n = words[count] - pool;
for (p = pool; p $lt pool + n; p += strlen(p) + 1) sink += *p;
"""),
        "$for(i, count) sink += *words[i]; $free(pool)", {}, ("int",),
    )  # fmt: skip


def others():
    yield Family(
        "char *a; size_t n; size_t cap; size_t width;",
        "width = ‹size() % 64 + 1¦ANY ? 4 : 8›; n = 0; cap = ‹1¦2›; $chars(a, «cap * width@cap»)",
        [
            "char t[64] = {0}; if (n $ge cap) { $limit(cap) cap *= 2; r = realloc(a, «cap * width@cap + width@cap»); $must(r) «a = r;@» } ‹memcpy(a + n * width, t, «width@sizeof t»);¦memset(&a[width * «n@(n + 1)»], 1, width);› n++;"
        ],
        lines("""
$index(i, n) char t[«64@4»]; memcpy(t, a + i * «width@sizeof(long)», width); sink += t[0];
$index(i, n) memmove(a + i * width, a + (i + 1) * width, (n - i «- 1@») * width); n--;
for (p = a; p $lt a + n * width; p += width) sink += p[«width - 1@width»];
$index(i, n) $index(j, n) $for(k, width) { c = a[i * width + k]; a[i * width + k] = a[j * width + k]; a[j * width + k] = c; }
unsigned u = (unsigned)ANY << 28 | 2; «if (u > UINT_MAX / 16 || u > 2) return;@» $chars(r, u * 16) for (i = 0; i < u && i < 3; i++) r[i * 16 + 15] = 1; $free(r)
m = size() * 32 + 1; «if (m > UCHAR_MAX) return;@» unsigned char u = m; $chars(r, u) memset(r, 0, m); $free(r)
"""),
        "$free(a)",
        {},
        ("int",),
    )
    yield Family(
        "$T *a; int *links; $I n;", "n = size() + 1; $new(a, n) $new(links, n) $for(i, n) { $make(a[i]) links[i] = ‹i¦0¦«i + 1@i» < n ? i + 1 : 0›; }",
        [
            "$index(i, n) $index(j, n) links[i] = «j@j + 1»;",
            "$limit(n) a = realloc(a, (n $one) * sizeof *a); $must(a) «links = realloc(links, (n + 1) * sizeof *links); $must(links)@» $make(a[n]) links[n] = «n@n + 1»; n++;",
        ],
        lines("""
$index(i, n) while (ANY) i = links[i]; $use(a[i])
$for(i, n) { $use(a[links[i]]) }
$index(i, n) links[i] = links[links[i]« @ + 1»];
if (n < 2) return; n--; $drop(a[n]) «$for(i, n) if (links[i] $ge n) links[i] = 0;@»
int *t; $zeros(t, «n@n - 1») $for(i, n) t[links[i]]++; sink += t[0]; $free(t)
"""),
        "$for(i, n) { $use(a[links[i]]) } $each(a, n, drop) $free(links) $free(a)", {},
    )  # fmt: skip


FAMILIES = [*arrays(), *tables(), *matrices(), *texts(), *others()]


def program(seed, attempt=0, tag=""):
    """`tag` ends each name at file scope, so that many programs fit in one file."""
    rng = random.Random(f"{seed} {attempt}")
    family = rng.choice(FAMILIES)
    while True:
        parts = _parts(rng, family)
        correct = _laid_out(parts, None, 0)
        sites = [(part, match.start()) for part, text in enumerate(parts) for match in re.finditer("«", text)]
        weights = [_weight(parts[part], start) for part, start in sites]
        site = None if is_correct(seed) else rng.choices(sites, weights)[0]
        text = _laid_out(parts, site, rng.randrange(12))
        if text.count("\n") in LINES and (is_correct(seed) or text != correct):
            names = re.findall(r"^struct (\w+) {|^(?:static|int) [^(\[;]*?(\w+)[(\[;]", text, re.M)
            return re.sub(rf"\b({'|'.join(map(''.join, names))})\b", rf"\g<1>{tag}", text)


def is_correct(seed):
    return seed % 3 == 1


def _weight(part, start):
    """Helpers and calls of `free` recur in every program, so they get fewer of the slips."""
    is_step = re.match(r"static void (grow|work)", part)
    return (4 if is_step else 1) / part.count("«") * (0.4 if part.startswith("«free", start) else 1)


def _parts(rng, family):
    """The definitions of a program, with the slips still to be chosen."""
    macros = {**MACROS, **ELEMENTS[rng.choice(family.elements)], **family.macros}
    macros |= {"I": ["int", "size_t", "size_t", "unsigned", "long"], "K": ["2", "4", "8"], "sep": ["' '", "'!'", "'&'"]}  # fmt: skip
    macros = {name: rng.choice(text) if isinstance(text, list) else text for name, text in macros.items()}
    chosen = [rng.choice(family.grow), *rng.sample(family.work, rng.randint(1, 3))]
    steps = {f"work{number}" if number else "grow": text for number, text in enumerate(chosen)}
    bodies = {"begin": family.begin, **steps, "finish": family.end}
    bodies = {name: _expanded(text, macros, rng) for name, text in bodies.items()}
    fields = [f"{field.strip()};" for field in _expanded(family.fields, macros, rng).split(";")[:-1]]
    names = [re.search(r"(\w+)(\[\d+\])?;", field)[1] for field in fields]
    place = rng.choice(["global", "stack", "heap"])
    if place == "global":
        parts, parameter, argument, start = [f"static {field}" for field in fields], "void", "", ""
        resets = [f"memset(&{name}, 0, sizeof {name});" if "[" in field else f"{name} = 0;" for name, field in zip(names, fields, strict=True) if "*" in field or "struct" in field]  # fmt: skip
        stop = " ".join(resets)
    else:
        parts, parameter = [f"struct state {{ {' '.join(fields)} }};"], "struct state *s"
        field = rf"(?<![\w>.'\"])({'|'.join(names)})\b"
        bodies = {name: re.sub(field, r"s->\1", text) for name, text in bodies.items()}
        argument, start, stop = ("&own", "struct state own;", "")
        if place == "heap":
            argument, start, stop = "s", "struct state *s = malloc(sizeof *s); if (!s) abort();", "free(s);"
    parts += [f"static void {name}({parameter}) {{ {text} }}" for name, text in bodies.items()]
    calls = _calls(rng, [f"{name}({argument});" for name in steps])
    parts.append(
        f"int main(void) {{ {start} begin({argument}); {calls} finish({argument}); {stop} return 0; }}"
    )
    parts = [_declared(part, macros, rng) for part in parts]
    for name, text in reversed(HELPERS.items()):
        if re.search(rf"\b{name}\b", " ".join(parts)):
            parts.insert(0, _declared(_expanded(text, macros, rng), macros, rng))
    return parts


def _calls(rng, calls):
    grow, *work = calls
    cases = " ".join(f"case {number}: {call} break;" for number, call in enumerate(work, 1))
    return rng.choice([
        f"while (ANY) {{ {' '.join(f'if (ANY) {call}' for call in calls)} }}",
        f"while (ANY) {grow} {' '.join(work)}",
        f"while (ANY) {grow} {' '.join(f'while (ANY) {call}' for call in work)} if (ANY) {grow}",
        f"for (int turn = ANY; turn > 0; turn--) switch (ANY % {len(work) + 2}) {{ {cases} default: {grow} }}",
        f"do {{ while (ANY) {grow} {' '.join(work)} }} while (ANY);",
    ])  # fmt: skip


def _declared(part, macros, rng):
    """A function with declarations of the locals that it uses."""
    if not re.match(r"static [^;]*\) {", part):
        return part
    used = [
        f"{kind}{name};"
        for names, kind in LOCALS.items()
        for name in names.split()
        if re.search(rf"(?<![\w'])\b{name}\b", re.sub(r'"[^"]*"', "", part))
    ]
    return part.replace("{", f"{{ {_expanded(''.join(used), macros, rng)}", 1)


def _expanded(text, macros, rng):
    """Without macros, and with one spelling of each thing."""
    while True:
        while match := re.search("‹([^‹›]*)›", text):
            text = text[: match.start()] + rng.choice(match[1].split("¦")) + text[match.end() :]
        match = re.search(r"\$([A-Za-z]+)", text)
        if not match:
            return text
        body, end = macros[match[1]], match.end()
        if re.search(r"\$\d", body):
            arguments, end = _arguments(text, end)
            for number, argument in enumerate(arguments, 1):
                body = body.replace(f"${number}", argument)
        text = text[: match.start()] + body + text[end:]


def _arguments(text, start):
    """Those in the brackets at `start`, and the place after them."""
    arguments, depth = [""], 0
    for at, char in enumerate(text[start + 1 :], start + 1):
        depth += (char in "(«") - (char in ")»")
        if depth < 0:
            return [argument.strip() for argument in arguments], at + 1
        if char == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += char
    raise ValueError(f"no closing bracket: {text[start:]}")


def _laid_out(parts, site, luck):
    """The C text, with a slip at `site`, and with a line for each outermost statement."""
    found = []
    for number, text in enumerate(parts):
        while (start := text.rfind("«")) >= 0:
            end = text.index("»", start)
            right, *slips = text[start + 1 : end].split("@")
            text = (
                text[:start]
                + (slips[luck % len(slips)] if (number, start) == site else right)
                + text[end + 1 :]
            )
        text = " ".join(text.split())
        found += _statements(text) if text.endswith("}") else [text]
    return "\n".join(found) + "\n"


def _statements(function):
    opening, body = function[:-1].split("{", 1)
    found, depth, start = [opening + "{"], 0, 0
    for at, char in enumerate(body):
        depth += (char in "({") - (char in ")}")
        if depth == 0 and char in ";}" and body[at + 1] == " " and not body.startswith(" else", at + 1):
            found.append("    " + body[start : at + 1].strip())
            start = at + 1
    return [*found, "}"]


if __name__ == "__main__":
    print(HEADERS + program(int(sys.argv[1])), end="")
