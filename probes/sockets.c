#include "sockets.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 15 };

Endpoint endpoint_parse(const char *text, int default_port)
{
    Endpoint endpoint = {.port = default_port};
    snprintf(endpoint.host, sizeof endpoint.host, "%s", text);
    char *colon = strrchr(endpoint.host, ':');
    if (colon && !strchr(colon, ']')) {
        endpoint.port = (int)strtol(colon + 1, NULL, 10);
        *colon = '\0';
    }
    return endpoint;
}

int socket_open(int family, int type)
{
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    int descriptor = socket(family, type, 0);
    if (descriptor >= 0) {
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    }
    return descriptor;
}

static bool has_address(int descriptor, const struct sockaddr_in *address)
{
    struct sockaddr_in own = {0};
    socklen_t size = sizeof own;
    return getsockname(descriptor, (struct sockaddr *)&own, &size) == 0 &&
           own.sin_port == address->sin_port && own.sin_addr.s_addr == address->sin_addr.s_addr;
}

int socket_connect(Endpoint endpoint, int type)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)endpoint.port)};
    const char *host = strcmp(endpoint.host, "localhost") == 0 ? "127.0.0.1" : endpoint.host;
    if (inet_pton(AF_INET, host, &address.sin_addr) != 1) {
        errno = EINVAL;
        return -1;
    }
    int descriptor = socket_open(AF_INET, type);
    if (descriptor < 0)
        return descriptor;
    const bool is_connected = connect(descriptor, (struct sockaddr *)&address, sizeof address) == 0;
    if (is_connected && !has_address(descriptor, &address))
        return descriptor;
    /* Where nobody listens, the kernel may give a socket that very port, and it hears itself. */
    const int cause = is_connected ? ECONNREFUSED : errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(descriptor);
    errno = cause;
    return -1;
}

int socket_send(int socket, const void *bytes, size_t length)
{
    return send(socket, bytes, length, 0) < 0 ? -1 : 0;
}

int socket_receive(int socket, void *bytes, size_t length)
{
    ssize_t received = recv(socket, bytes, length, MSG_WAITALL);
    if (received >= 0 || errno == EAGAIN)
        errno = received < 0 ? ETIMEDOUT : ECONNRESET;
    return received == (ssize_t)length ? 0 : -1;
}

Outcome socket_ask(int socket, const char *format, ...)
{
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (socket_send(socket, text, strlen(text)) < 0)
        return outcome_errno(errno);
    size_t length = 0;
    do {
        ssize_t received = recv(socket, text + length, sizeof text - length - 1, 0);
        if (received <= 0)
            return outcome_errno(received == 0 ? ECONNRESET : errno == EAGAIN ? ETIMEDOUT : errno);
        length += (size_t)received;
        text[length] = '\0';
    } while (!strstr(text, "\r\n\r\n"));
    long status = strtol(text + strcspn(text, " "), NULL, 10);
    return status == 200 ? outcome_ok() : outcome_named("HTTP_%ld", status);
}

Outcome socket_deliver(int socket, const char *host, const char *token)
{
    if (socket < 0)
        return outcome_errno(errno);
    Outcome outcome = socket_ask(socket, "GET /%s HTTP/1.1\r\nHost: %s\r\n\r\n", token, host);
    close(socket);
    return outcome;
}
