/* Stands in where the system has no such header. It declares the functions that are modelled. */
#pragma once
int isalnum(int), isalpha(int), isascii(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int);
int islower(int), isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int);
int toascii(int), tolower(int), toupper(int);
