/* Reads lines of the form `key=value`. The fault trusts the length of a value. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings { char host[16]; int port; };

static int parse(char *line, struct settings *settings) {
    line[strcspn(line, "#\n")] = 0;
    char *value = strchr(line, '=');
    if (!value) return *line ? -1 : 0;
    *value++ = 0;
    if (!strcmp(line, "port")) settings->port = atoi(value);
    else if (strcmp(line, "host")) return -1;
    else if (FAULT) strcpy(settings->host, value);
    else snprintf(settings->host, sizeof settings->host, "%s", value);
    return 0;
}

int main(int argc, char **argv) {
    struct settings settings = {"localhost", 80};
    const char *path = argc > 1 ? argv[1] : getenv("SETTINGS");
    char line[128];
    FILE *in = fopen(path ? path : "settings.ini", "r");
    if (!in) return 1;
    for (unsigned number = 1; fgets(line, sizeof line, in); number++)
        if (parse(line, &settings)) fprintf(stderr, "line %u is not understood\n", number);
    fclose(in);
    printf("%s:%d\n", settings.host, settings.port);
}
