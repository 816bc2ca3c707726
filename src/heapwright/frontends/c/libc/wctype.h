/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
typedef __WINT_TYPE__ wint_t;
#define WEOF ((wint_t)-1)
int iswalnum(wint_t), iswalpha(wint_t), iswblank(wint_t), iswcntrl(wint_t), iswdigit(wint_t), iswgraph(wint_t);
int iswlower(wint_t), iswprint(wint_t), iswpunct(wint_t), iswspace(wint_t), iswupper(wint_t), iswxdigit(wint_t);
wint_t towlower(wint_t), towupper(wint_t);
