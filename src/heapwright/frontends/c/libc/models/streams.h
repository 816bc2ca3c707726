/* Files, descriptors and streams, as POSIX has them: a stream has a descriptor, which leads to a file.

   The prover keeps nothing of them but that a stream is open. For the search, a file is a row of bytes that
   are inputs, chosen as they are read, and then an end or an error that lasts. A file whose bytes would have
   to agree with something, because it is read twice or the program wrote it, is no longer `is_exact`: what it
   gives is not modelled.

   `semantics/recording.py` rebuilds each file from the inputs whose source starts with `file_`. A function
   that takes one has the file as its first parameter. A reproducer makes a call fail if it took a `failure`
   that is not 0, and never makes a call that took an `outcome`, but returns what the model did. */
#pragma once
#include <errno.h>
#include <stdio.h>

#include "model.h"

struct file {
    _Bool reads, writes, is_exact;
    _Bool is_touched;  /* something was read, or the end was met */
    _Bool is_buffered; /* a stream may have read ahead */
    _Bool is_sized;    /* `size` is chosen, and `position` is kept */
    int end;           /* 1 once the end was met, -1 once an error was */
    long long size, position;
};

/* Numbers rise along the list, and all those in between are inherited. A closed one has no file. */
struct descriptor {
    int number;
    struct file *file;
    struct descriptor *next;
};

enum { STREAM = 1, PIPE, FOLDER };
/* What `scanf` has found out about the next byte, if there is one. */
enum { ANY_BYTE, NO_DIGIT, NO_SPACE, A_SPACE, AFTER_REAL };
#define MOST_PUSHED 8

struct stream {
    int kind;
    _Bool is_closed; /* only a standard stream outlives that */
    _Bool reads, writes, has_written, has_ended, has_failed;
    _Bool is_pushed_back; /* the next byte is from `ungetc` */
    int next_is, pushed;
    int back[MOST_PUSHED];
    struct descriptor *descriptor;
    char *buffer; /* the program's own, from `setvbuf` */
    size_t buffer_size;
};

extern struct stream __standard[3];

_Bool __heapwright_input_failure(void);

#define ANY(low, high) __heapwright_between("", low, high)
#define OUTCOME(low, high) __heapwright_between("outcome", low, high)
#define LAST_ERRNO 133
/* A call may fail for more reasons than its specification lists. `usual` is preferred. */
#define SET_ANY_ERRNO(usual) __set_errno((usual) + (int)__heapwright_between("errno", 1 - (usual), LAST_ERRNO - (usual)))
#define FAILS(usual) (__heapwright_input_failure() ? (SET_ANY_ERRNO(usual), 1) : 0)
#define REFUSE(code, result) return __set_errno(code), (result)
/* Inputs prefer 0, and this makes that a letter. */
#define FILE_BYTE(low, high) ((int)__heapwright_between("file_byte", (low) - 'a', (high) - 'a') + 'a')

/* streams.c */
void __check_stream(FILE *stream), __write_unheeded(FILE *stream), __close_stream(FILE *stream);
int __write_fails(FILE *stream);
/* descriptors.c. A stream whose descriptor is closed has a file that can neither be read nor written. */
struct descriptor *__find_descriptor(int number), *__new_descriptor(struct file *file);
struct file *__new_file(const char *path, int reads, int writes), *__file_of(FILE *stream);
/* seeking.c */
long long __size_of(struct file *file);
/* reading.c. `is_vague` must be asked, and be 0, before the others are called. */
int __is_vague(FILE *stream), __has_more(FILE *stream), __next_byte(FILE *stream);
void __peek(FILE *stream), __stop(FILE *stream);
/* The `delimiter`, which is ' ' for a word and EOF for none, only tells `semantics/supply.py` what is read. */
size_t __choose_length(struct file *file, size_t least, size_t most, int delimiter);
/* Chooses the bytes of such a length, of at most `most`. Gives the length again. */
size_t __choose_block(struct file *file, unsigned char *to, size_t length, size_t most);

/* For second faces, in which any call may have failed. */
#define MAY_FAIL() __may_set_errno(__heapwright_any())
