// Preloaded into Zentry alone, it causes a fault for as long as a file of that fault's name is in $HOME/faults.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// Each time that a fault strikes, its file grows.
static int strikes(const char *fault) {
    char path[4096];
    snprintf(path, sizeof path, "%s/faults/%s", getenv("HOME"), fault);
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return file >= 0 && (write(file, ".", 1), close(file), 1);
}

static void hang(const char *fault) {
    while (!strcmp(program_invocation_short_name, "zentry") && strikes(fault)) usleep(50000);
}

static void touch(const char *path) {
    if (path && strstr(path, "/hung")) hang("mount");
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *found) {
    touch(path);
    return REAL(statx)(folder, path, flags, mask, found);
}

DIR *opendir(const char *path) {
    touch(path);
    return REAL(opendir)(path);
}

int fdatasync(int file) {
    hang("disk");
    return REAL(fdatasync)(file);
}

int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length) {
    const struct sockaddr_un *local = address.__sockaddr_un__;
    int is_session = local->sun_family == AF_UNIX && strstr(local->sun_path, "contract_version");
    if (is_session && !strcmp(program_invocation_short_name, "zentry") && strikes("connect")) return errno = EMFILE, -1;
    return REAL(connect)(socket, address, length);
}

// A running server's program is asked for its version through /proc/PID/exe.
__attribute__((constructor)) static void old_version(int count, char **args) {
    if (count == 2 && !strcmp(args[1], "--version") && !strncmp(args[0], "/proc/", 6) && strikes("version")) {
        puts("zellij 0.44.3");
        exit(0);
    }
}
