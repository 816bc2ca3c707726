/* The program needs files or flags of its own. So this stage only builds the others, from its own text and in
   a temporary folder, and runs the result. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
char *mkdtemp(char *);
int setenv(const char *, const char *, int);
__asm__(".pushsection .rodata\nheapwright_text: .incbin \"" __FILE__ "\"\n.byte 0\n.popsection");
extern const char heapwright_text[] __attribute__((visibility("hidden")));

int main(void) {
    char folder[] = "/tmp/heapwright-XXXXXX", path[64];
    FILE *copy;
    int status = 0;
    if (!mkdtemp(folder) || sprintf(path, "%s/reproducer.c", folder) < 0 || !(copy = fopen(path, "w")))
        return perror("the reproducer cannot make a temporary file"), 0;
    fputs(heapwright_text, copy);
    fclose(copy);
    setenv("HEAPWRIGHT_FOLDER", folder, 1);
    setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);
#ifdef __clang__
    setenv("HEAPWRIGHT_CC", "clang", 0);
#else
    setenv("HEAPWRIGHT_CC", "cc", 0);
#endif
    if (system(HEAPWRIGHT_BUILD)) fputs("the reproducer could not be built\n", stderr);
    else status = system("exec \"$HEAPWRIGHT_FOLDER/program\"");
    if (system("rm -r \"$HEAPWRIGHT_FOLDER\"")) perror(folder);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
