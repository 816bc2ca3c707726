/* Lists a folder with the size of each entry. The fault leaves no room for the slash. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : ".";
    DIR *folder = opendir(name);
    if (!folder) return perror(name), 1;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.') continue;
        struct stat status;
        char *path = malloc(strlen(name) + strlen(entry->d_name) + 2 - FAULT);
        if (!path) break;
        sprintf(path, "%s/%s", name, entry->d_name);
        if (!stat(path, &status))
            printf("%c %lld %s\n", S_ISDIR(status.st_mode) ? 'd' : '-', (long long)status.st_size, path);
        free(path);
    }
    closedir(folder);
}
