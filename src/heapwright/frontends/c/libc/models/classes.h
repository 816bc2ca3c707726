/* The classes of characters in the C locale: the name, the value that glibc gives a member, and the test. */
#define IN(low, high) (c >= (low) && c <= (high))
#define CLASSES(CLASS) \
    CLASS(upper, 0x0100, IN('A', 'Z')) \
    CLASS(lower, 0x0200, IN('a', 'z')) \
    CLASS(alpha, 0x0400, IN('a', 'z') || IN('A', 'Z')) \
    CLASS(digit, 0x0800, IN('0', '9')) \
    CLASS(xdigit, 0x1000, IN('0', '9') || IN('A', 'F') || IN('a', 'f')) \
    CLASS(space, 0x2000, c == ' ' || IN('\t', '\r')) \
    CLASS(print, 0x4000, IN(' ', '~')) \
    CLASS(graph, 0x8000, IN('!', '~')) \
    CLASS(blank, 0x0001, c == ' ' || c == '\t') \
    CLASS(cntrl, 0x0002, IN(0, 31) || c == 127) \
    CLASS(punct, 0x0004, IN('!', '/') || IN(':', '@') || IN('[', '`') || IN('{', '~')) \
    CLASS(alnum, 0x0008, IN('a', 'z') || IN('A', 'Z') || IN('0', '9'))

/* Of a member's result, only that it is not zero is specified. */
#define MEMBER(name, usual) ((int)((usual) + UNUSUAL(name, 1 - (usual), MOST_INT - (usual))))
