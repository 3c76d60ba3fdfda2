// Semihosting's file calls. Run it with --host-dir and an empty folder.
#include "runtime.h"

#define NAME(s) (uint32_t)(s), sizeof(s) - 1

static int write(int fd, const char *s) { return SEMIHOST(SYS_WRITE, fd, (uint32_t)s, strlen(s)); }

static void show(const char *name) {
    int fd = open(name, OPEN_READ);
    if (fd < 0) {
        say("%s: errno %d", name, semihost(SYS_ERRNO, 0));
        return;
    }
    char text[33] = "";
    int length = SEMIHOST(SYS_FLEN, fd), left = SEMIHOST(SYS_READ, fd, (uint32_t)text, 32);
    say("%s: %d bytes, %d not read: \"%s\"", name, length, left, text);
    say("  at its end, %d not read", SEMIHOST(SYS_READ, fd, (uint32_t)text, 32));
    SEMIHOST(SYS_CLOSE, fd);
}

static void update(const char *how, int mode, int position, const char *text) {
    int fd = open("log.txt", mode);
    int sought = SEMIHOST(SYS_SEEK, fd, position), left = write(fd, text), terminal = SEMIHOST(SYS_ISTTY, fd);
    say("%s: seek=%d write=%d terminal=%d close=%d", how, sought, left, terminal, SEMIHOST(SYS_CLOSE, fd));
    show("log.txt");
}

int main(void) {
    show("log.txt");
    update("w", OPEN_WRITE, 0, "hello, world");
    update("r+", OPEN_UPDATE, 7, "W");
    update("r", OPEN_READ, 0, "refused");
    update("a", OPEN_APPEND, 12, "!");
    update("w+b", OPEN_WRITE + 3, 0, "truncated");

    say("rename: %d", SEMIHOST(SYS_RENAME, NAME("log.txt"), NAME("old.txt")));
    show("log.txt");
    show("old.txt");
    say("remove: %d", SEMIHOST(SYS_REMOVE, NAME("old.txt")));
    say("again fails: %d", SEMIHOST(SYS_REMOVE, NAME("old.txt")) != 0);
    show("old.txt");

    char name[128] = "";
    int result = SEMIHOST(SYS_TMPNAM, (uint32_t)name, 7, sizeof name);
    say("SYS_TMPNAM: %d, gives a name: %d", result, name[0] != 0);
    return 0;
}
